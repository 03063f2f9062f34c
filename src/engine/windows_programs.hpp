#pragma once

#include "engine/operation.hpp"
#include "host/registry.hpp"

namespace provision {

struct InstalledProgram {
  std::string name;
  std::string version;  // As its vendor wrote it.
};

// Those in Windows's list of installed programs whose name fits `glob`, in any case.
std::vector<InstalledProgram> installed_programs(const host::RegistryView& registry,
                                                 const std::string& glob);

// How the list differs from what is wanted. Empty if it has such a program.
std::string missing_program(const WantedProgram& wanted, const host::RegistryView& registry);

}  // namespace provision

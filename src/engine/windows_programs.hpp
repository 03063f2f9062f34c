#pragma once

#include "engine/operation.hpp"
#include "host/registry.hpp"

namespace provision {

struct InstalledProgram {
  std::string name;
  std::string version;  // It is as its vendor wrote it.
};

// Returns the entries of Windows's list of installed programs that match `glob`, ignoring case.
std::vector<InstalledProgram> installed_programs(const host::RegistryView& registry,
                                                 const std::string& glob);

// Returns how that list differs from what is wanted, or empty text if it has such a program.
std::string missing_program(const WantedProgram& wanted, const host::RegistryView& registry);

}  // namespace provision

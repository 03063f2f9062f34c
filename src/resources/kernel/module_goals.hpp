#pragma once

#include "host/kernels.hpp"
#include "host/probe.hpp"
#include "resources/goal.hpp"

namespace provision::resources {

// The kernel that will boot has the module.
std::unique_ptr<Goal> built_module_goal(const std::string& module);
// Under Secure Boot, the firmware knows DKMS's key, or will ask about it at the next boot.
std::unique_ptr<Goal> enrolled_key_goal(const std::string& module);

// Throws an Error if DKMS lacks what it takes to build the module for `kernel`.
host::ModuleSource require_buildable(const host::FileView& files, const std::string& module,
                                     const std::string& kernel);
Strings dkms_command(const host::ModuleSource& source, const std::string& kernel);

// The certificate that DKMS signs modules with.
Path dkms_key(const Facts& facts, const host::FileView& files);
// Whether shim or the firmware trusts it.
bool is_enrolled(const host::Probe& probe, const std::string& certificate);

bool is_loaded(const std::string& module, const Machine& machine);

}  // namespace provision::resources

#pragma once

#include "engine/goal.hpp"
#include "host/kernels.hpp"
#include "host/probe.hpp"
#include "packages/system/kernel_packages.hpp"

namespace provision {

// The kernel that will boot has the module.
std::unique_ptr<Goal> built_module_goal(const std::string& module);
// Under Secure Boot, the firmware knows DKMS's key, or will ask about it at the next boot.
std::unique_ptr<Goal> enrolled_key_goal(const std::string& module);

// What modinfo says of a module, which is given by its name or its file.
std::optional<std::string> module_field(const std::string& module, const std::string& field,
                                        const Services& services);
// What keeps `kernel` from using the module. Empty if nothing does.
std::string module_fault(const std::string& module, const std::string& kernel,
                         const host::FileView& files, const Services& services);
// Throws an Error if DKMS lacks what it takes to build the module for `kernel`.
host::ModuleSource require_buildable(const host::FileView& files, const std::string& module,
                                     const std::string& kernel);
Strings dkms_command(const host::ModuleSource& source, const std::string& kernel);

// The certificate that DKMS signs modules with.
Path dkms_key(const Facts& facts, const host::FileView& files);
// Whether shim or the firmware trusts it.
bool is_enrolled(const host::Probe& probe, const std::string& certificate);

bool is_loaded(const std::string& module, const Machine& machine);

// DKMS builds the module for the kernel that will boot, unless that has it by then.
CustomOperation module_build(const std::string& module);

}  // namespace provision

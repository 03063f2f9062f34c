#pragma once

#include "engine/goal.hpp"
#include "host/kernels.hpp"
#include "host/probe.hpp"
#include "packages/system/driver_release.hpp"

namespace provision {

// The goal is met when the kernel that will boot has the module.
std::unique_ptr<Goal> built_module_goal(const std::string& module);
// Under Secure Boot, the firmware must know DKMS's key, or be set to ask about it at the next boot.
std::unique_ptr<Goal> enrolled_key_goal(const std::string& module);

// Returns a field that modinfo prints for a module, which is given by its name or its file.
std::optional<std::string> module_field(const std::string& module, const std::string& field,
                                        const Services& services);
// Says why `kernel` cannot use the module. The text is empty if it can.
std::string module_fault(const std::string& module, const std::string& kernel,
                         const host::FileView& files, const Services& services);
// Throws an Error if DKMS lacks what it takes to build the module for `kernel`.
host::ModuleSource require_buildable(const host::FileView& files, const std::string& module,
                                     const std::string& kernel);
Strings dkms_command(const host::ModuleSource& source, const std::string& kernel);

// Returns the certificate that DKMS signs modules with.
Path dkms_key(const Facts& facts, const host::FileView& files);
// Returns whether shim or the firmware trusts the certificate.
bool is_enrolled(const host::Probe& probe, const std::string& certificate);

bool is_loaded(const std::string& module, const Machine& machine);

// DKMS builds the module for the kernel that will boot, unless that has it by then.
CustomOperation module_build(const std::string& module);

}  // namespace provision

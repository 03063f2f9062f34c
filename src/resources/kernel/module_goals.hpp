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
Path dkms_key(const Facts& facts);
bool is_in_shim_list(const host::Probe& probe, const std::string& list,
                     const std::string& certificate);

bool is_loaded(const std::string& module, const Machine& machine);
// One of root's programs, which need not be on the caller's PATH.
Command system_command(Strings arguments);
void add_command(Step& step, Strings arguments, Guard guard = {});
// One that spreads what the step's files say, and so can be taken back with them.
void add_refresh(Step& step, const Strings& arguments, Guard guard);

}  // namespace provision::resources

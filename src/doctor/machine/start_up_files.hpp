#pragma once

#include "doctor/machine/examine.hpp"
#include "host/probe.hpp"

namespace provision::doctor {

// Returns the variables that a terminal in a tree would have, from the plain assignments in its
// start-up files and in the environment's activate.d. Nothing is run, so conditional ones are left
// out.
Variables read_start_up_files(const host::Probe& probe, const std::optional<User>& user,
                              const std::optional<Path>& conda_prefix);

// Returns `variables` as they would be after that conda environment's activation, read likewise.
Variables read_activation(const host::Probe& probe, Variables variables, const Path& prefix);

}  // namespace provision::doctor

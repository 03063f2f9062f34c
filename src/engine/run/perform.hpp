#pragma once

#include "engine/goal.hpp"
#include "engine/run/job.hpp"

namespace provision {

// Performs one step, and sees that its goal is met. Returns false if there was nothing left to do.
bool take_if_needed(const Goal& goal, const Job& job);

void perform(const EditVariable& edit, const Job& job);

// Throws an Error unless the registry has the value that the plan saw.
void require_as_planned(const EditVariable& edit, const Step& step, const Machine& machine);

// Fetches an installer that has a signer, and throws an Error unless Windows finds that they signed
// it.
void require_signer(const Installer& installer, const User& user, const Services& services);

// Runs `command` on a copy of the installer in the user's scratch folder.
void run_installer(const Installer& installer, const Command& command, const Job& job);

}  // namespace provision

#pragma once

#include "engine/run/job.hpp"

namespace provision {

// Fetches an installer that has a signer, and throws an Error unless Windows finds that they signed
// it.
void require_signer(const Installer& installer, const User& user, const Services& services);

// Runs `command` on a copy of the installer in the user's scratch folder.
void run_installer(const Installer& installer, const Command& command, const Job& job);

}  // namespace provision

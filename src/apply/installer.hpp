#pragma once

#include "apply/job.hpp"

namespace provision::apply {

// Fetches an installer that has a signer, and throws an Error unless Windows finds that they signed
// it.
void require_signer(const Installer& installer, const User& user,
                    const resources::Services& services);

// Runs `command` on a copy of the installer in the user's scratch folder.
void run_installer(const Installer& installer, const Command& command, const Job& job);

}  // namespace provision::apply

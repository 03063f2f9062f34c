#pragma once

#include "apply/job.hpp"

namespace provision::apply {

// Runs `command` on a copy of the installer in the user's scratch folder.
void run_installer(const Installer& installer, const Command& command, const Job& job);

}  // namespace provision::apply

#pragma once

#include "engine/goal.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

std::unique_ptr<Goal> pip_goal(PipTransaction transaction);

// Tells each pip goal of the others, so that an environment has one set of pins.
void share_pip_pins(const Goals& goals);

// It answers with null for pip itself.
using InstallerChoice =
    std::function<std::shared_ptr<const WheelInstaller>(const PipTransaction&, const Goal&)>;
void choose_installers(const Goals& goals, const InstallerChoice& choose);

}  // namespace provision

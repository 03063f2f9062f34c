#pragma once

#include "engine/kind.hpp"
#include "packages/pip/installer.hpp"

namespace provision {

// Has uv do the pip steps of the recipe's virtual environments, and offers it to those of conda's.
void give_pip_steps_to_uv(const Goals& goals, Setting& setting);
// Returns the installer of a step that only uv could do, by its undo data, and otherwise null.
std::shared_ptr<const WheelInstaller> uv_installer_of(const Origin& origin);

}  // namespace provision

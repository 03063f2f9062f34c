#pragma once

#include "engine/kind.hpp"

namespace provision {

Kind archive_kind();
Kind block_kind();
Kind command_kind();
Kind directory_kind();
Kind environment_kind();
Kind file_kind();
Kind group_kind();
Kind installer_kind();
Kind jupyter_kernel_kind();
Kind kernel_argument_kind();
Kind kernel_module_kind();
Kind link_kind();
Kind modulefile_kind();
Kind mount_kind();
Kind reboot_kind();
Kind service_kind();
Kind sysctl_kind();
Kind user_kind();

const Kinds& all_kinds();

// Returns the shape of an item of a recipe's `resources`.
recipe::Shape resource_shape();

// Returns the goals of a recipe's resources, in their order. Reports all problems in one Error.
Goals goals_of(const std::vector<Resource>& resources, Setting setting);

}  // namespace provision

#include "kinds/kinds.hpp"

#include "kinds/cdi/cdi.hpp"
#include "kinds/reboot.hpp"
#include "kinds/service/service.hpp"
#include "packages/conda/kind.hpp"
#include "packages/kinds.hpp"
#include "packages/pip/goal.hpp"
#include "packages/system/merge.hpp"
#include "packages/system/package.hpp"
#include "packages/uv/installer.hpp"

namespace provision {

const Kinds& all_kinds() {
  static const Kinds k_kinds{
      package_kind(),
      repository_kind(),
      file_kind(),
      directory_kind(),
      link_kind(),
      block_kind(),
      archive_kind(),
      conda_env_kind(),
      venv_kind(),
      pip_kind(),
      environment_kind(),
      jupyter_kernel_kind(),
      command_kind(),
      kernel_module_kind(),
      installer_kind(),
      modulefile_kind(),
      service_kind(),
      reboot_kind(),
      pixi_env_kind(),
      user_kind(),
      group_kind(),
      sysctl_kind(),
      kernel_argument_kind(),
      mount_kind(),
      cdi_kind(),
  };
  return k_kinds;
}

recipe::Shape resource_shape() {
  return resource_shape(all_kinds());
}

Goals goals_of(const std::vector<Resource>& resources, Setting setting) {
  const Machine& machine = setting.machine;
  Goals goals = goals_of(resources, all_kinds(), setting);
  // These passes look at several resources at once.
  provide_package_sources(goals);
  provide_units(goals);
  provide_engine_files(goals);
  merge_package_requests(goals, machine.facts);
  give_pip_steps_to_uv(goals, setting);
  share_pip_pins(goals);
  tell_conda_of_pip_steps(goals);
  const auto asker = std::ranges::find(goals, true, &Goal::may_ask_for_reboot);
  if (asker != goals.end() && std::ranges::none_of(goals, &Goal::is_reboot)) {
    goals.push_back(implied_reboot((*asker)->outline, machine.self));
  }
  share_boot_checks(goals);
  return goals;
}

}  // namespace provision

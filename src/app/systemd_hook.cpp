#include <fmt/core.h>

#include "app/boot_hook.hpp"
#include "app/resume.hpp"
#include "kinds/service/unit_files.hpp"

namespace provision {
namespace {

constexpr const char* k_unit = "/etc/systemd/system/provision-resume.service";
constexpr const char* k_link =
    "/etc/systemd/system/multi-user.target.wants/provision-resume.service";

// The unit is not Type=oneshot, which would hold up the boot and the services that the recipe
// starts. It runs through env, since SELinux lets systemd itself start nothing from /var/lib.
std::string unit_text(const BootHook& hook) {
  return fmt::format(
      "[Unit]\n"
      "Description=Finish provisioning after a reboot\n"
      "Wants=network-online.target\n"
      "After=network-online.target remote-fs.target systemd-user-sessions.service\n"
      "ConditionPathExists={}\n\n"
      "[Service]\n"
      "ExecStart=/usr/bin/env {} {}\n"
      "StandardOutput=journal+console\n"
      "KillMode=process\n\n"
      "[Install]\n"
      "WantedBy=multi-user.target\n",
      hook.record().str(), hook.program().str(), k_resume_command);
}

class SystemdHook final : public BootHook {
 public:
  [[nodiscard]] Path folder() const override { return Path("/var/lib/provision/resume"); }
  [[nodiscard]] Path program() const override { return folder() / "provision"; }
  [[nodiscard]] Mode guarded(Mode mode) const override { return mode; }

  void require_means(const Machine& machine) const override {
    if (!machine.self.is_root()) {
      throw Error("--reboot needs root", "run the same command with sudo, or without --reboot");
    }
    if (!runs_systemd(machine.files(machine.self))) {
      throw Error("--reboot needs systemd, which is not running here",
                  "leave it out, and reboot yourself when apply ends with exit code 4");
    }
  }

  void arm() const override {
    m_files.make_folders(Path(k_link).parent());
    m_files.write(Path(k_unit), unit_text(*this));
    m_files.make_link(Path(k_link), k_unit);
  }

  [[nodiscard]] Strings reboot_command() const override { return {"systemctl", "reboot"}; }

  void disarm() const override { m_files.remove(Path(k_link)); }

  void remove() const override {
    disarm();
    m_files.remove(Path(k_unit));
    m_files.remove_tree(folder());
  }

 private:
  host::Files m_files;
};

}  // namespace

std::unique_ptr<BootHook> systemd_hook() {
  return std::make_unique<SystemdHook>();
}

}  // namespace provision

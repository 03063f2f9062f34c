#include <fmt/core.h>

#include "app/boot_hook.hpp"
#include "app/resume.hpp"
#include "host/windows_settings.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

constexpr const char* k_current_version = R"(Software\Microsoft\Windows\CurrentVersion)";
constexpr const char* k_value_name = "provision-resume";

// The machine's entries run elevated, when an administrator next signs in. A user's would not.
host::RegistryKey run_once_key() {
  return {Hive::machine, std::string(k_current_version) + R"(\RunOnce)"};
}

// The folder comes from the registry, since any user can set their own variables.
Path machine_folder(const std::string& key, const std::string& name) {
  const auto value = host::open_registry()->read({Hive::machine, key}, name);
  if (!value) {
    throw Error("the registry has no " + name + " in HKLM\\" + key);
  }
  return Path(value->text);
}

std::string system_program(const std::string& name) {
  const Path windows =
      machine_folder(R"(Software\Microsoft\Windows NT\CurrentVersion)", "SystemRoot");
  return (windows / "System32" / name).str();
}

class RunOnceHook final : public BootHook {
 public:
  // Program Files is used because in ProgramData any user could have made the folder first.
  [[nodiscard]] Path folder() const override {
    return machine_folder(k_current_version, "ProgramFilesDir") / k_value_name;
  }
  [[nodiscard]] Path program() const override { return folder() / "provision.exe"; }
  // Without the owner's write bit, this user's programs must be elevated to change the file.
  [[nodiscard]] Mode guarded(Mode mode) const override { return {mode.bits & ~0200U}; }

  void require_means(const Machine& machine) const override {
    if (!machine.self.is_root()) {
      throw Error("--reboot needs Administrator",
                  "use a terminal that was started as Administrator, or leave out --reboot");
    }
  }

  // Explorer shows no desktop until the entry's program has ended, so the entry only starts a
  // second console. That one waits for a key at the end, so that the outcome can be read.
  void arm() const override {
    const std::string cmd = windows_command_line({system_program("cmd.exe")});
    const std::string line =
        fmt::format(R"({0} /d /c start "provision" {0} /d /c call "{1}" {2} ^& pause)", cmd,
                    program().str(), k_resume_command);
    host::write_registry(run_once_key(), k_value_name, RegistryValue{line});
  }

  // Any delay would imply /f, which closes programs that have unsaved work.
  [[nodiscard]] Strings reboot_command() const override {
    return {system_program("shutdown.exe"), "/r", "/t", "0"};
  }

  void disarm() const override { host::write_registry(run_once_key(), k_value_name, std::nullopt); }

  void remove() const override {
    disarm();
    // The running program and its folder can only be deleted at the next boot.
    best_effort([this] { host::Files().remove_tree(folder()); });
  }
};

}  // namespace

std::unique_ptr<BootHook> run_once_hook() {
  return std::make_unique<RunOnceHook>();
}

}  // namespace provision

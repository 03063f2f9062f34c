#include "kinds/platform.hpp"

#include <fmt/core.h>

#include <array>

namespace provision {
namespace {

// A kind, a key of any kind, or a key of one kind. With `value`, only that value of the key.
struct Foreign {
  std::string_view kind;
  std::string_view key;
  std::string_view hint;
  std::string_view value;
};

constexpr std::string_view k_rights = "files there take their rights from their folder; remove it";
constexpr std::string_view k_modules = "Windows has no kernel modules; use `after_changes`";

constexpr std::array<Foreign, 13> k_only_on_linux{{
    {"package", "", "use `installer`, or `conda_env`"},
    {"repository", "", "use `installer`, or `conda_env` with its `channels`"},
    {"kernel_module", "", "a driver comes from an `installer` there"},
    {"modulefile", "", "use `environment`"},
    {"service", "", "it stands for a systemd unit; use a `command` that runs sc.exe"},
    {"link", "", "put the folder on the Path with `environment`, or copy the file"},
    {"", "mode", k_rights},
    {"", "owner", k_rights},
    {"", "group", k_rights},
    {"environment", "shells", "cmd and PowerShell both get the variables; remove it"},
    {"conda_env", "shell_init", "apply prints the command that activates it; remove it"},
    {"reboot", "module", k_modules},
    {"reboot", "conflicts", k_modules},
}};

constexpr std::array<Foreign, 5> k_only_on_windows{{
    {"installer", "signer", "give `sha256`"},
    {"installer", "installed", "give `creates`"},
    {"installer", "installed_version", "give `creates`"},
    {"environment", "scope", "write `shell`", "user"},
    {"environment", "scope", "write `system`", "machine"},
}};

void check(const Foreign& foreign, const Resource& resource, bool on_windows, Problems& problems) {
  const Value* given = resource.keys.find(foreign.key);
  if ((!foreign.kind.empty() && foreign.kind != resource.kind) ||
      (!foreign.key.empty() &&
       (given == nullptr || (!foreign.value.empty() && foreign.value != given->text)))) {
    return;
  }
  const std::string what = given == nullptr ? resource.kind : given->key;
  problems.add(fmt::format("'{}{}{}' has no meaning on {}", what, foreign.value.empty() ? "" : ": ",
                           foreign.value, on_windows ? "Windows" : "Linux"),
               fmt::format("{}; or limit the resource with `when: {{os: {}}}`", foreign.hint,
                           on_windows ? "linux" : "windows"),
               given == nullptr ? resource.position : given->key_position);
}

}  // namespace

void require_meaning(const Resource& resource, const Facts& facts) {
  Problems problems;
  if (facts.is_windows()) {
    for (const auto& foreign : k_only_on_linux) {
      check(foreign, resource, true, problems);
    }
  } else {
    for (const auto& foreign : k_only_on_windows) {
      check(foreign, resource, false, problems);
    }
  }
  problems.throw_if_any();
}

}  // namespace provision

#include <fmt/core.h>

#include "engine/commands.hpp"
#include "engine/files/file_goal.hpp"
#include "engine/keys.hpp"
#include "kinds/kernel_module/module_goals.hpp"
#include "kinds/kinds.hpp"
#include "kinds/reboot.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

// The initramfs has its own copy of modprobe's files, and loads modules before the root is mounted.
class SettingsGoal final : public FileGoal {
 public:
  SettingsGoal(Strings modules, const User& user)
      : FileGoal("", user), m_modules(std::move(modules)) {}

  void plan(Step& step, Context& context) const override {
    FileGoal::plan(step, context);
    if (context.depth != Depth::preview && context.state.is_unfinished(step.id)) {
      step.found(Action::change, "an earlier run did not finish rebuilding the initramfs");
    }
    const Facts& facts = context.machine.facts;
    if (!step.changes() || facts.wsl || facts.container) {
      return;
    }
    const auto has = [&](const Strings& command) {
      return context.files(step.user).follow(Path(command.front())).exists();
    };
    // Debian and its derivatives may use either tool.
    const Strings debians{"/usr/sbin/update-initramfs", "-u", "-k", "all"};
    const Strings dracut{"/usr/bin/dracut", "--force", "--regenerate-all"};
    const bool uses_dracut =
        !facts.is_debian_like() || (!context.machine.is_preview && !has(debians) && has(dracut));
    const Strings& rebuild = uses_dracut ? dracut : debians;
    const std::string doubt = context.projection.doubt_at(Path(rebuild.front()));
    if (context.machine.is_preview || has(rebuild)) {
      add_refresh(step, rebuild, {});
    } else if (!doubt.empty()) {
      step.open_because = doubt;
      add_refresh(step, rebuild, {.unless = {"test", "!", "-e", rebuild.front()}});
    }
    step.needs_reboot = std::ranges::any_of(
        m_modules, [&](const std::string& module) { return is_loaded(module, context.machine); });
  }

 private:
  Strings m_modules;
};

class LoadedGoal final : public Goal {
 public:
  explicit LoadedGoal(std::string module) : m_module(std::move(module)) { looks_again = true; }

  void plan(Step& step, Context& context) const override {
    const Machine& machine = context.machine;
    if (!can_reboot(machine.facts) || is_loaded(m_module, machine) || waits_for_a_boot(context)) {
      return;
    }
    step.found(Action::run, m_module + " is not loaded");
    step.open_because = context.projection.doubt_at(Path("/lib/modules"));
    add_command(step, {"modprobe", m_module});
  }

 private:
  [[nodiscard]] bool waits_for_a_boot(const Context& context) const {
    const Machine& machine = context.machine;
    if (std::ranges::any_of(context.earlier, &Step::needs_reboot) ||
        (m_module.starts_with("nvidia") &&
         std::ranges::any_of(host::rival_modules(),
                             [&](const auto& rival) { return is_loaded(rival, machine); }))) {
      return true;
    }
    if (machine.is_preview) {
      return false;
    }
    const host::FileView& files = machine.files(machine.self);
    const std::string& running = machine.facts.kernel;
    return !context.state.reboot_owed(machine.facts.boot_id).empty() ||
           (host::boot_kernel(files, running) != running &&
            !host::module_files(files, running, m_module).usable());
  }

  std::string m_module;
};

Strings modules_in(const Value& keys) {
  Strings modules{keys["name"].text};
  append(modules, keys["also"].texts());
  return modules;
}

std::string settings_of(const Value& keys) {
  const std::string& name = keys["name"].text;
  const bool blacklist = keys["blacklist"].flag() == true;
  Strings options;
  for (const auto& option : keys["options"].items) {
    options.push_back(fmt::format("{0}={2}{1}{2}", option.key, option.text,
                                  contains(option.text, " ") ? "\"" : ""));
  }
  // A blacklist stops only loading by alias, and X loads nouveau by name.
  if (blacklist && name == "nouveau" && options.empty()) {
    options.emplace_back("modeset=0");
  }
  std::string text(k_written_by);
  for (const auto& module : blacklist ? modules_in(keys) : Strings{}) {
    text += "blacklist " + module + "\n";
  }
  return text + (options.empty() ? "" : fmt::format("options {} {}\n", name, join(options, " ")));
}

Goals kernel_module_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  const std::string& name = keys["name"].text;
  const User& self = setting.machine.self;
  const bool absent = resource.is_absent();
  const auto wants = [&](const char* key) { return !absent && keys[key].flag() == true; };
  if (wants("blacklist") && wants("load")) {
    throw Error("'blacklist' and 'load' cannot both be given", "keep one",
                keys["load"].key_position);
  }
  if (keys.has("also") && !keys.has("blacklist")) {
    throw Error("'also' goes with 'blacklist'", "add `blacklist: true`", keys["also"].key_position);
  }

  Goals goals;
  const auto add = [&](std::unique_ptr<Goal> goal, const char* id, const std::string& title) {
    goal->outline.id = id;
    goal->outline.title = title;
    goal->outline.user = self;
    goals.push_back(std::move(goal));
  };
  const std::string subject = "kernel module " + name;
  const std::string file = "provision-" + name + ".conf";
  if (absent || keys.has("blacklist") || keys.has("options")) {
    auto goal = std::make_unique<SettingsGoal>(modules_in(keys), self);
    const std::string text = settings_of(keys);
    goal->add_file(Path("/etc/modprobe.d") / file, text, absent || text == k_written_by);
    add(std::move(goal), "settings",
        (wants("blacklist") ? "blacklist entry for " : "settings of ") + subject);
  }
  if (wants("built")) {
    add(built_module_goal(name), "built", subject);
  }
  if (wants("enroll_key")) {
    add(enrolled_key_goal(name), "key", "key enrolment for " + subject);
  }
  if (absent || keys.has("load")) {
    auto goal = std::make_unique<FileGoal>("", self);
    goal->add_file(Path("/etc/modules-load.d") / file, std::string(k_written_by) + name + "\n",
                   !wants("load"));
    add(std::move(goal), "boot", "boot entry for " + subject);
  }
  if (wants("load")) {
    add(std::make_unique<LoadedGoal>(name), "loaded", "modprobe " + name);
  }
  if (goals.empty()) {
    throw Error("this asks nothing of the module " + name,
                "add `blacklist`, `options`, `built`, `load` or `enroll_key`", resource.position);
  }
  for (size_t i = 0; i < goals.size(); ++i) {
    goals[i]->provides = {
        {"module part", fmt::format("{} {} {}", i, name, resource.position.str())}};
    append(goals[i]->needs, i == 0 ? Claims{} : goals[i - 1]->provides);
  }
  return goals;
}

void check_name(const std::string& name) {
  if (!is_word(name, "_-") || name.starts_with('-')) {
    throw Error(fmt::format("'{}' cannot be the name of a module or its option", name),
                "use letters, digits, _ and -");
  }
}

void check_value(const std::string& value) {
  if (printable(value) != value || value.find_first_of("\"\\") != std::string::npos) {
    throw Error("modprobe cannot read this value", "remove quotes, backslashes and line breaks");
  }
}

}  // namespace

bool is_loaded(const std::string& module, const Machine& machine) {
  if (machine.is_preview) {
    return module == "nouveau" ? machine.facts.nouveau
                               : module == "nvidia" && !machine.facts.driver.empty();
  }
  const Path folder = host::sys_folder(module);
  return !machine.facts.image && machine.files(machine.self).inspect(folder).exists();
}

Kind kernel_module_kind() {
  Kind kind{"kernel_module",
            "A kernel module: its settings, its build, and its loading.",
            record({
                required("name", text(check_name), "As modprobe knows it."),
                key("blacklist", flag(), "Keeps it from loading."),
                key("also", one_or_list(text(check_name)), "More modules to blacklist with it."),
                key("options", map(text(check_value), text(check_name)), "Its parameters."),
                key("built", flag(), "The kernel that will boot must have it; DKMS builds it."),
                key("load", flag(), "Loads it at boot, and now if no reboot is needed."),
                key("enroll_key", flag(), "Under Secure Boot, requests enrolment of DKMS's key."),
            }),
            {"name"},
            kernel_module_goals};
  kind.overlap = Overlap::system;
  kind.only_on_linux = {{.hint = "a driver comes from an `installer` there"}};
  return kind;
}

}  // namespace provision

#include "kinds/service/service.hpp"

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "packages/system/package.hpp"
#include "kinds/reboot.hpp"
#include "kinds/service/unit_files.hpp"
#include "kinds/service/unit_log.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;
using State = Unit::State;

void require_unit_name(const std::string& name) {
  if (!is_word(name, "._-:@") || name.starts_with('-') || name.starts_with('.')) {
    throw Error(fmt::format("'{}' cannot be a unit's name", name),
                "write it as systemctl does, such as nvidia-persistenced or fstrim.timer");
  }
}

std::string full_name(const std::string& name) {
  return has_unit_ending(name) ? name : name + ".service";
}

Strings reload_command() {
  return {"systemctl", "daemon-reload"};
}

void add_systemctl(Step& step, const Strings& arguments) {
  step.needs_root = true;
  step.commands.push_back(arguments);
  step.operations.emplace_back(RunCommand{{arguments}});
}

bool is_active(const std::string& unit, const Step& step, const Context& context) {
  const Command ask{.arguments = {"systemctl", "is-active", unit},
                    .time_limit = std::chrono::minutes(1)};
  return context.depth != Depth::preview && context.tools.probe(ask, step.user).ok();
}

// A file of the unit that, after the earlier steps, will have changed since it was started.
std::optional<Path> changed_file_of(const std::string& unit, const Step& step,
                                    const Context& context) {
  if (!has_live_systemd(context.machine)) {
    return std::nullopt;
  }
  UnitLog log(context.state, context.machine);
  log.foresee(context.earlier);
  return log.change_since_start(unit, context.files(step.user));
}

std::string runs_as_before(const std::string& unit, const Path& file) {
  return fmt::format("{} was started before the change to {}", unit, file.str());
}

// One of a unit's two switches.
class SwitchGoal : public Goal {
 public:
  SwitchGoal(std::string unit, bool on) : m_unit(std::move(unit)), m_on(on) {}

  void plan(Step& step, Context& context) const final {
    const std::string own_name = find_unit(context.files(step.user), m_unit).name;
    context.named.add(Effect::Subject::service, {},
                      switch_of(command(own_name, context.machine)).first);
    if (!applies(step, context)) {
      return;
    }
    const Unit unit = find_unit(context.files(step.user), m_unit);
    const std::string doubt = context.projection.doubt_at(Path("/usr/lib/systemd/system"));
    if (m_on && unit.state == State::masked) {
      throw Error(m_unit + " is masked", "if that is not meant, run: systemctl unmask " + m_unit);
    }
    if (unit.state != State::missing) {
      compare(step, context, unit);
    } else if (!doubt.empty() || context.machine.is_preview) {
      step.found(Action::change, m_unit + " is not installed yet");
    } else if (m_on && context.depth == Depth::look) {
      step.found(Action::change, "there is no unit " + m_unit);
    } else if (m_on) {
      throw Error("there is no unit " + m_unit,
                  "check the name, and put the package or file that brings it first");
    }
    if (step.changes()) {
      step.open_because = step.is_exact() ? doubt : step.open_because;
      add_commands(step, context, unit.name);
    }
  }

  [[nodiscard]] const std::string& unit() const { return m_unit; }
  [[nodiscard]] bool on() const { return m_on; }

 private:
  virtual void add_commands(Step& step, Context& context, const std::string& unit) const {
    add_systemctl(step, command(unit, context.machine));
  }
  virtual bool applies(Step& step, Context& context) const = 0;
  virtual void compare(Step& step, Context& context, const Unit& unit) const = 0;
  [[nodiscard]] virtual Strings command(const std::string& unit, const Machine& machine) const = 0;

  std::string m_unit;
  bool m_on;
};

class EnabledGoal final : public SwitchGoal {
 public:
  using SwitchGoal::SwitchGoal;

 private:
  bool applies(Step& /*step*/, Context& /*context*/) const override { return true; }

  void compare(Step& step, Context& context, const Unit& unit) const override {
    if (unit.state == State::fixed) {
      context.warnings.push_back(unit.name +
                                 " has no [Install] section, so `enabled` does nothing");
    } else if (on() != (unit.state == State::enabled)) {
      step.found(Action::change, unit.name + (on() ? " is not enabled" : " is enabled"));
    }
  }

  [[nodiscard]] Strings command(const std::string& unit, const Machine& machine) const override {
    Strings arguments{"systemctl", on() ? "enable" : "disable", unit};
    if (machine.facts.image) {
      arguments.emplace_back("--root=/");  // So it works on files, and asks no running systemd.
    }
    return arguments;
  }
};

class RunningGoal final : public SwitchGoal {
 public:
  RunningGoal(std::string unit, bool on, bool is_enabled_too = false)
      : SwitchGoal(std::move(unit), on), m_is_enabled_too(is_enabled_too) {}

 private:
  bool applies(Step& step, Context& context) const override {
    const Machine& machine = context.machine;
    if (machine.facts.image && on() && !m_is_enabled_too) {
      context.warnings.push_back(
          "nothing runs in an image; with `enabled: true`, its boot starts " + unit());
    }
    if (machine.facts.image || machine.is_preview) {
      return !machine.facts.image;
    }
    if (has_live_systemd(machine)) {
      return true;
    }
    const std::string why = "systemd is not running here, so " + unit() + " cannot run";
    if (on() && step.takes_back) {
      context.warnings.push_back(why);
    } else if (on() && context.depth == Depth::look) {
      step.found(Action::change, why);
    } else if (on()) {
      throw Error(why,
                  "start the machine with systemd (under WSL, set systemd=true under [boot] in "
                  "/etc/wsl.conf), or leave `running` out here");
    }
    return false;
  }

  void compare(Step& step, Context& context, const Unit& unit) const override {
    if (on() != is_active(unit.name, step, context)) {
      step.found(Action::change, unit.name + (on() ? " is not running" : " is running"));
    } else if (const auto file = on() ? changed_file_of(unit.name, step, context) : std::nullopt) {
      step.found(Action::change, runs_as_before(unit.name, *file));
    }
    if (std::ranges::any_of(context.earlier, reboots)) {
      step.open_because = "a reboot comes first";
    }
  }

  [[nodiscard]] Strings command(const std::string& unit,
                                const Machine& /*machine*/) const override {
    return {"systemctl", on() ? "start" : "stop", unit};
  }

  void add_commands(Step& step, Context& context, const std::string& unit) const override {
    Strings arguments = command(unit, context.machine);
    if (on() && changed_file_of(unit, step, context)) {
      add_systemctl(step, reload_command());
      if (is_active(unit, step, context)) {
        arguments[1] = "restart";
      } else if (!context.projection.doubt_at(Path("/usr/lib/systemd/system")).empty()) {
        // An earlier step, such as its package's, may start it with the unit as it was.
        add_systemctl(step, {"systemctl", "try-restart", unit});
      }
    }
    add_systemctl(step, arguments);
  }

  bool m_is_enabled_too;
};

class RestartGoal final : public Goal {
 public:
  explicit RestartGoal(std::string unit) : m_unit(std::move(unit)) {
    outline.title = "service " + m_unit + ": restart";
  }

  void plan(Step& step, Context& context) const override {
    const auto file = changed_file_of(m_unit, step, context);
    if (file && (!step.takes_back || is_running_and_stays(step, context))) {
      step.found(Action::change, runs_as_before(m_unit, *file));
      add_systemctl(step, reload_command());
      add_systemctl(step, {"systemctl", "restart", m_unit});
    }
  }

 private:
  [[nodiscard]] bool is_running_and_stays(const Step& step, const Context& context) const {
    return find_unit(context.files(step.user), m_unit).state != State::missing &&
           is_active(m_unit, step, context);
  }

  std::string m_unit;
};

class ReloadGoal final : public Goal {
 public:
  ReloadGoal() { outline.title = "systemd's view of its units"; }

  void plan(Step& step, Context& context) const override {
    UnitLog log(context.state, context.machine);
    log.foresee(context.earlier);
    if (const auto file = log.change_since_reload()) {
      step.found(Action::change, "systemd has not read the change to " + file->str());
      add_systemctl(step, reload_command());
    }
  }
};

Goals service_goals(const Resource& resource, Setting& setting) {
  const std::string& name = resource.keys["name"].text;
  const std::string unit = full_name(name);
  Goals goals;
  const auto add = [&](std::unique_ptr<Goal> goal, const std::string& key, const char* wanted) {
    goal->outline.id = key;
    goal->outline.title = fmt::format("service {}: {}", name, wanted);
    goal->outline.user = setting.machine.self;
    goal->claims = {fmt::format("whether {} is {}", unit, key)};
    goal->needs = {package_claim(name), "unit " + unit};
    goal->looks_again = true;
    goals.push_back(std::move(goal));
  };
  if (const auto enabled = resource.keys["enabled"].flag()) {
    add(std::make_unique<EnabledGoal>(unit, *enabled), "enabled",
        *enabled ? "enabled" : "disabled");
  }
  if (const auto running = resource.keys["running"].flag()) {
    const bool is_enabled_too = resource.keys["enabled"].flag() == true;
    add(std::make_unique<RunningGoal>(unit, *running, is_enabled_too), "running",
        *running ? "running" : "stopped");
    if (*running) {
      goals.back()->needs.emplace_back(k_reboot);
    }
  }
  return goals;
}

}  // namespace

std::pair<std::string, bool> switch_of(const Strings& systemctl) {
  const std::string& verb = systemctl.at(1);
  return {(verb.ends_with("able") ? "enabled " : "running ") + systemctl.at(2),
          verb == "enable" || verb == "start"};
}

Effects effects_of_systemctl(const Strings& systemctl) {
  if (systemctl == reload_command() || systemctl.at(1) == "try-restart") {
    return {};
  }
  const auto [name, on] = switch_of(systemctl);
  const bool restarts = systemctl.at(1) == "restart";
  return {{.subject = Effect::Subject::service,
           .name = name,
           .before = on ? "" : Effect::k_on,
           .after = on || restarts ? Effect::k_on : ""}};
}

std::unique_ptr<Goal> switch_goal(const std::string& name, bool on) {
  const std::string unit = name.substr(name.find(' ') + 1);
  if (name.starts_with("enabled")) {
    return std::make_unique<EnabledGoal>(unit, on);
  }
  return std::make_unique<RunningGoal>(unit, on);
}

std::unique_ptr<Goal> restart_goal(const std::string& unit) {
  return std::make_unique<RestartGoal>(unit);
}

Goals service_follow_ups(const Goals& goals, const Machine& machine) {
  Goals follow_ups;
  if (!has_live_systemd(machine)) {
    return follow_ups;
  }
  const auto add = [&](std::unique_ptr<Goal> goal, const std::string& id) {
    goal->outline.id = id;
    goal->outline.kind = "service";
    goal->outline.resources = {id};
    goal->outline.user = machine.self;
    follow_ups.push_back(std::move(goal));
  };
  for (const auto& goal : goals) {
    const auto* running = dynamic_cast<const RunningGoal*>(goal.get());
    if (running != nullptr && running->on()) {
      add(restart_goal(find_unit(machine.files(machine.self), running->unit()).name),
          goal->outline.id + ":restart");
    }
  }
  add(std::make_unique<ReloadGoal>(), "last:reload");
  return follow_ups;
}

Kind service_kind() {
  return {"service",
          "A systemd unit that starts at boot, or runs now.",
          record(
              {
                  required("name", text(require_unit_name), "With no ending, a .service."),
                  key("enabled", flag(), "Whether it starts at boot."),
                  key("running", flag(), "Whether it runs now. It is left out in a tree."),
              },
              {one_of({"enabled", "running"})}),
          {"name"},
          service_goals,
          false};
}

}  // namespace provision

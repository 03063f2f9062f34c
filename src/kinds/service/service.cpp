#include "kinds/service/service.hpp"

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "engine/subject.hpp"
#include "kinds/kinds.hpp"
#include "kinds/reboot.hpp"
#include "kinds/service/unit_files.hpp"
#include "kinds/service/unit_log.hpp"
#include "packages/system/package.hpp"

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

extern const Subject* const k_service;

Claim unit_claim(const std::string& unit) {
  return {"unit", unit};
}

// A unit has two switches, which effects name "enabled UNIT" and "running UNIT".
Effect switch_effect(const std::string& which, const std::string& unit, bool was_on, bool is_on) {
  return {.subject = k_service,
          .name = which + " " + unit,
          .before = state_if(was_on),
          .after = state_if(is_on)};
}

void add_systemctl(Step& step, const Strings& arguments, Effects effects = {}) {
  step.needs_root = true;
  step.commands.push_back(arguments);
  step.operations.emplace_back(RunCommand{.command = {arguments}, .effects = std::move(effects)});
}

void add_restart(Step& step, const std::string& unit) {
  add_systemctl(step, {"systemctl", "restart", unit}, {switch_effect("running", unit, true, true)});
}

bool is_active(const std::string& unit, const Step& step, const Context& context) {
  const Command ask{.arguments = {"systemctl", "is-active", unit},
                    .time_limit = std::chrono::minutes(1)};
  return context.depth != Depth::preview && context.tools.probe(ask, step.user).ok();
}

// Returns a file of the unit that, after the earlier steps, will have changed since it started.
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

// This goal sets one of a unit's two switches: enabled or running.
class SwitchGoal : public Goal {
 public:
  SwitchGoal(std::string which, std::string unit, bool on)
      : m_which(std::move(which)), m_unit(std::move(unit)), m_on(on) {}

  void plan(Step& step, Context& context) const final {
    const std::string own_name = find_unit(context.files(step.user), m_unit).name;
    context.named.add(k_service, {}, switch_effect(m_which, own_name, !m_on, m_on).name);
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

 protected:
  virtual void add_commands(Step& step, Context& context, const std::string& unit) const {
    add_systemctl(step, command(unit, context.machine),
                  {switch_effect(m_which, unit, !m_on, m_on)});
  }

 private:
  virtual bool applies(Step& step, Context& context) const = 0;
  virtual void compare(Step& step, Context& context, const Unit& unit) const = 0;
  [[nodiscard]] virtual Strings command(const std::string& unit, const Machine& machine) const = 0;

  std::string m_which;
  std::string m_unit;
  bool m_on;
};

class EnabledGoal final : public SwitchGoal {
 public:
  EnabledGoal(std::string unit, bool on) : SwitchGoal("enabled", std::move(unit), on) {}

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
      arguments.emplace_back("--root=/");  // systemctl then edits files, and asks no systemd.
    }
    return arguments;
  }
};

class RunningGoal final : public SwitchGoal {
 public:
  RunningGoal(std::string unit, bool on, bool is_enabled_too = false)
      : SwitchGoal("running", std::move(unit), on), m_is_enabled_too(is_enabled_too) {}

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

 protected:
  void add_commands(Step& step, Context& context, const std::string& unit) const override {
    if (on() && changed_file_of(unit, step, context)) {
      add_systemctl(step, reload_command());
      if (is_active(unit, step, context)) {
        add_restart(step, unit);
        return;
      }
      if (!context.projection.doubt_at(Path("/usr/lib/systemd/system")).empty()) {
        // An earlier step, such as its package's, may start it with the unit as it was.
        add_systemctl(step, {"systemctl", "try-restart", unit});
      }
    }
    SwitchGoal::add_commands(step, context, unit);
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
      add_restart(step, m_unit);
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

class ServiceSubject final : public Subject {
 public:
  ServiceSubject() : Subject("service", {}) {}

  // Services are started last, so that they find their former units and files in place.
  void reorder(std::vector<Effects>& groups, const Reversal& /*reversal*/) const override {
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
    std::stable_partition(groups.begin(), groups.end(), [this](const Effects& group) {
      const Effect& first = group.front();
      return first.subject != this || first.before.empty() || !first.name.starts_with("running ");
    });
  }

  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& /*context*/) const override {
    const Effect& effect = group.front();
    const std::string which = effect.name.substr(0, effect.name.find(' '));
    const std::string unit = effect.name.substr(effect.name.find(' ') + 1);
    const bool was_on = !effect.before.empty();
    if (was_on && effect.before == effect.after) {
      return std::make_unique<RestartGoal>(unit);
    }
    std::unique_ptr<Goal> goal = std::make_unique<RunningGoal>(unit, was_on);
    if (which == "enabled") {
      goal = std::make_unique<EnabledGoal>(unit, was_on);
    }
    goal->outline.title = fmt::format("service {}: {}{}", unit, was_on ? "" : "not ", which);
    return goal;
  }
};

const ServiceSubject k_service_subject;
const Subject* const k_service = &k_service_subject;

Goals service_goals(const Resource& resource, Setting& setting) {
  const std::string& name = resource.keys["name"].text;
  const std::string unit = full_name(name);
  Goals goals;
  const auto add = [&](std::unique_ptr<Goal> goal, const std::string& key, const char* wanted) {
    goal->outline.id = key;
    goal->outline.title = fmt::format("service {}: {}", name, wanted);
    goal->outline.user = setting.machine.self;
    goal->claims = {{"switch", key + " " + unit, fmt::format("whether {} is {}", unit, key)}};
    goal->needs = {package_claim(name), unit_claim(unit)};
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
      goals.back()->needs.push_back(k_after_reboot);
    }
  }
  return goals;
}

}  // namespace

void provide_units(const Goals& goals) {
  for (const auto& goal : goals) {
    for (const auto& path : goal->places) {
      if (contains(path.str(), "/systemd/") && path.parent().str().ends_with("/systemd/system")) {
        goal->provides.push_back(unit_claim(path.name()));
      }
    }
  }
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
      add(std::make_unique<RestartGoal>(
              find_unit(machine.files(machine.self), running->unit()).name),
          goal->outline.id + ":restart");
    }
  }
  add(std::make_unique<ReloadGoal>(), "last:reload");
  return follow_ups;
}

Kind service_kind() {
  Kind kind{"service",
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
  kind.only_on_linux = {{.hint = "it stands for a systemd unit; use a `command` that runs sc.exe"}};
  return kind;
}

}  // namespace provision

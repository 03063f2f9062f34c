#include "resources/system/service.hpp"

#include <fmt/core.h>

#include "resources/keys.hpp"
#include "resources/packages/package.hpp"
#include "resources/system/reboot.hpp"
#include "resources/system/unit_files.hpp"

namespace provision::resources {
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
  const Strings types{".service", ".socket", ".timer", ".path", ".mount", ".target"};
  return std::ranges::any_of(types, [&](const auto& type) { return name.ends_with(type); })
             ? name
             : name + ".service";
}

// One of a unit's two switches.
class SwitchGoal : public Goal {
 public:
  SwitchGoal(std::string unit, bool on) : m_unit(std::move(unit)), m_on(on) {}

  void plan(Step& step, Context& context) const final {
    const std::string own_name = find_unit(context.files(step.user), m_unit).name;
    context.named.add(Effect::Subject::service, {},
                      switch_of(command(own_name, context.machine)).first);
    if (!applies(context)) {
      return;
    }
    const Unit unit = find_unit(context.files(step.user), m_unit);
    const std::string doubt = context.projection.doubt_at(Path("/usr/lib/systemd/system"));
    if (m_on && unit.state == State::masked) {
      throw Error(m_unit + " is masked", "if that is not meant, run: systemctl unmask " + m_unit);
    }
    if (unit.state != State::missing) {
      compare(step, context, unit);
    } else if (!doubt.empty() || context.machine.imagined) {
      step.found(Action::change, m_unit + " is not installed yet");
    } else if (m_on && context.depth == Depth::look) {
      step.found(Action::change, "there is no unit " + m_unit);
    } else if (m_on) {
      throw Error("there is no unit " + m_unit,
                  "check the name, and put the package or file that brings it first");
    }
    if (step.changes()) {
      const Strings arguments = command(unit.name, context.machine);
      step.open_because = step.is_exact() ? doubt : step.open_because;
      step.needs_root = true;
      step.commands.push_back(arguments);
      step.operations.emplace_back(RunCommand{{arguments}});
    }
  }

 protected:
  [[nodiscard]] bool on() const { return m_on; }

 private:
  virtual bool applies(Context& context) const = 0;
  virtual void compare(Step& step, Context& context, const Unit& unit) const = 0;
  [[nodiscard]] virtual Strings command(const std::string& unit, const Machine& machine) const = 0;

  std::string m_unit;
  bool m_on;
};

class EnabledGoal final : public SwitchGoal {
 public:
  using SwitchGoal::SwitchGoal;

 private:
  bool applies(Context& /*context*/) const override { return true; }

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
  using SwitchGoal::SwitchGoal;

 private:
  bool applies(Context& context) const override {
    const Machine& machine = context.machine;
    if (machine.facts.image || machine.imagined) {
      return !machine.facts.image;
    }
    const bool has_systemd = runs_systemd(machine.files(machine.self));
    if (!has_systemd) {
      context.warnings.push_back("systemd is not running here, so this is left out: " +
                                 outline.title);
    }
    return has_systemd;
  }

  void compare(Step& step, Context& context, const Unit& unit) const override {
    const Command ask{.arguments = {"systemctl", "is-active", unit.name},
                      .time_limit = std::chrono::minutes(1)};
    const bool active = context.depth != Depth::preview && context.bench.probe(ask, step.user).ok();
    if (on() != active) {
      step.found(Action::change, unit.name + (on() ? " is not running" : " is running"));
    }
    if (std::ranges::any_of(context.earlier, reboots)) {
      step.open_because = "a reboot comes first";
    }
  }

  [[nodiscard]] Strings command(const std::string& unit,
                                const Machine& /*machine*/) const override {
    return {"systemctl", on() ? "start" : "stop", unit};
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
    add(std::make_unique<RunningGoal>(unit, *running), "running", *running ? "running" : "stopped");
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
  if (systemctl.at(1) == "daemon-reload") {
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

}  // namespace provision::resources

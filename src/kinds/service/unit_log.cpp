#include "kinds/service/unit_log.hpp"

#include "engine/state_folder.hpp"
#include "kinds/service/unit_files.hpp"

namespace provision {
namespace {

constexpr std::string_view k_changed_event = "changed ";
constexpr const char* k_started_event = "started ";
constexpr const char* k_reloaded_event = "reloaded";

}  // namespace

bool has_live_systemd(const Machine& machine) {
  return !machine.facts.image && !machine.is_preview && !machine.facts.is_windows() &&
         runs_systemd(machine.files(machine.self));
}

UnitLog::UnitLog(const StateFolder& state, const Machine& machine)
    : m_file(state.path() / "unit-log"), m_boot_id(machine.facts.boot_id) {
  const Strings lines = split_lines(host::Files().read(m_file).value_or(""));
  if (!lines.empty() && lines.front() == m_boot_id) {
    m_events.assign(lines.begin() + 1, lines.end());
  }
}

Strings UnitLog::events_before(const Step& step) {
  Strings events;
  for (const auto& operation : step.operations) {
    const auto path = path_of(operation);
    if (path && is_named_like_unit_file(*path) &&
        !std::holds_alternative<SetAttributes>(operation) &&
        !std::holds_alternative<MakeFolder>(operation)) {
      events.push_back(std::string(k_changed_event) + printable(path->str()));
    }
  }
  return events;
}

Strings UnitLog::events_after(const Step& step) {
  Strings events;
  for (const auto& command : step.kind == "service" ? step.commands : std::vector<Strings>{}) {
    if (command.at(1) == "daemon-reload") {
      events.emplace_back(k_reloaded_event);
    } else if (command.at(1) == "start" || command.at(1) == "restart") {
      events.push_back(k_started_event + command.at(2));
    }
  }
  return events;
}

std::string UnitLog::text_with(const Strings& events) const {
  Strings lines = m_events;
  // Only the last of each event matters, so the log does not grow with the number of runs.
  std::erase_if(lines, [&](const std::string& line) { return includes(events, line); });
  lines.insert(lines.begin(), m_boot_id);
  append(lines, events);
  return join(lines, "\n") + "\n";
}

void UnitLog::foresee(std::span<const Step> steps) {
  for (const auto& step : steps) {
    append(m_events, events_before(step));
    append(m_events, events_after(step));
  }
}

std::optional<Path> UnitLog::last_change(const std::string& since,
                                         const std::function<bool(const Path&)>& matters) const {
  for (auto event = m_events.rbegin(); event != m_events.rend() && *event != since; ++event) {
    if (event->starts_with(std::string(k_changed_event) + "/")) {
      if (Path path(event->substr(k_changed_event.size())); matters(path)) {
        return path;
      }
    }
  }
  return std::nullopt;
}

std::optional<Path> UnitLog::change_since_reload() const {
  return last_change(k_reloaded_event,
                     [](const Path& path) { return unit_defined_by(path).has_value(); });
}

std::optional<Path> UnitLog::change_since_start(const std::string& unit,
                                                const host::FileView& files) const {
  return last_change(k_started_event + unit,
                     [&](const Path& path) { return is_file_of(unit, path, files); });
}

StepListener unit_log_writer(const StateFolder& state, const Machine& machine) {
  return [&](const Step& step, Moment moment) {
    const Strings events =
        moment == Moment::before ? UnitLog::events_before(step) : UnitLog::events_after(step);
    if (!events.empty() && has_live_systemd(machine)) {
      const UnitLog log(state, machine);
      write_state_file(log.file(), log.text_with(events));
    }
  };
}

}  // namespace provision

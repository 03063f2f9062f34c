#include "engine/run/job.hpp"

#include <fmt/core.h>

#include <utility>

#include "util/quote.hpp"

namespace provision {

CommandResult Job::run(const Command& command, bool may_be_stopped) const {
  host::Launch launch = tools.launch(command, step.user);
  launch.may_be_stopped = may_be_stopped;
  return run(std::move(launch));
}

CommandResult Job::run(host::Launch launch) const {
  if (!launch.on_line) {
    launch.on_line = [this](std::string_view line) { events(Output{std::string(line)}); };
  }
  // Python holds back what it prints to a pipe until it ends.
  launch.command.environment.try_emplace("PYTHONUNBUFFERED", "1");
  bool has_said = false;
  if (!launch.may_be_stopped) {
    launch.on_wait = [&] {
      if (host::interrupted() && !std::exchange(has_said, true)) {
        events(Notice{"stopping once this has ended: cut short, it would leave packages broken"});
      }
    };
  }
  events(Trace{"$ " + command_line(launch.command.arguments)});
  changed = true;
  CommandResult result = tools.runner().run(launch);
  constexpr int k_first_signal = 129;
  if (result.timed_out || result.exit_code >= k_first_signal ||
      (!result.ok() && contains(result.err, "No space left on device"))) {
    journal.note_cut_short();
  }
  return result;
}

void Job::fetch(const std::vector<LockedPackage>& packages) const {
  std::vector<Download> lacking;
  for (const auto& package : packages) {
    if (std::ranges::count(step.downloads, package.file.sha256, &Download::sha256) == 0) {
      lacking.push_back(package.file);
    }
  }
  downloader.fetch(lacking);
}

void Job::require_shown(const std::vector<PackageChange>& changes, const Solution& shown,
                        const std::function<bool(const PackageChange&)>& is_asked_for) const {
  Strings surprises;
  for (const auto& change : changes) {
    const bool guarded =
        step.is_exact() || ((change.removes() || change.lowers) && !is_asked_for(change));
    if (guarded && !includes(shown.changes, change)) {
      surprises.push_back("it would now " + describe(change));
    }
    if (!step.is_exact()) {
      events(Notice{describe(change)});
    }
  }
  for (const auto& change : shown.changes) {
    if (step.is_exact() && !includes(changes, change)) {
      surprises.push_back("it would no longer " + describe(change));
    }
  }
  if (!surprises.empty()) {
    throw Error(Problem{"the step would do something that the plan did not show",
                        "run this again, and read the new plan",
                        {},
                        surprises});
  }
}

}  // namespace provision

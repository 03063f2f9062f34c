#include "engine/run/job.hpp"

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <utility>

#include "util/quote.hpp"

namespace provision {
namespace {

ProgramProgress expected_of(const Step& step) {
  ProgramProgress progress;
  if (!step.sizes_known) {
    return progress;
  }
  for (const auto& operation : step.operations) {
    if (const auto* packages = std::get_if<ChangePackages>(&operation)) {
      // apt and dnf store what they download, whereas uv unpacks it as it comes.
      const bool stores_downloads = !step.is_for_python() && step.downloads.empty();
      progress.expected = step.disk_bytes + (stores_downloads ? step.download_bytes : 0);
      progress.is_guess = progress.is_guess || !packages->shown.disk_bytes;
    }
  }
  return progress;
}

}  // namespace

CommandResult Job::run(const Command& command, bool may_be_stopped) const {
  host::Launch launch = tools.launch(command, step.user);
  launch.may_be_stopped = may_be_stopped;
  return run(std::move(launch));
}

void Job::watch(host::Launch& launch) const {
  if (!launch.on_line) {
    launch.on_line = [this](std::string_view line) {
      events(Output{.line = std::string(line), .is_users = step.shows_output});
    };
  }
  launch.on_written = [this, progress = expected_of(step)](uint64_t bytes) mutable {
    progress.written = bytes;
    events(progress);
  };
}

CommandResult Job::run(host::Launch launch) const {
  watch(launch);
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
  const bool is_long = !step.is_exact() && step.adds_long_list(changes);
  if (is_long) {
    events(Notice{fmt::format("install {} packages, which the log lists",
                              std::ranges::count_if(changes, &PackageChange::adds))});
  }
  Strings surprises;
  for (const auto& change : changes) {
    const bool guarded =
        step.is_exact() || ((change.removes() || change.lowers) && !is_asked_for(change));
    if (guarded && !includes(shown.changes, change)) {
      surprises.push_back("it would now " + describe(change));
    }
    if (!step.is_exact()) {
      events(is_long && change.adds() ? Event(Trace{describe(change)}) : Notice{describe(change)});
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

// The numbers are those of winerror.h and ntstatus.h.
std::string windows_meaning_of(int exit_code) {
  static const std::map<uint32_t, std::string> k_meanings{
      {112, "the disk is full"},
      {740, "it needs elevation; run provision as an administrator"},
      {1223, "it was cancelled"},
      {1601, "the Windows Installer service cannot be reached"},
      {1602, "it was cancelled"},
      {1603, "it met a fatal error; its own log has the cause"},
      {1618, "another installation is running; let that finish, and run apply again"},
      {1619, "its package cannot be opened"},
      {1620, "its package is not a valid one"},
      {1625, "a policy of this machine forbids it"},
      {1633, "it is not made for this platform"},
      {1638, "another version of the product is installed; uninstall that first"},
      {1639, "it does not accept its arguments; check `args`"},
      {1641, "it has started a reboot; list the code in `reboot_codes`"},
      {3010, "it asks for a reboot; list the code in `reboot_codes`"},
      {0xC0000005, "it crashed with an access violation"},
      {0xC000007B, "it, or a DLL that it loads, is damaged or made for another processor"},
      {0xC0000135, "a DLL that it needs is missing"},
      {0xC000013A, "it was stopped with Ctrl-C"},
      {0xC0000142, "a DLL that it needs failed to start"},
  };
  // An HRESULT of this form carries one of the plain codes.
  constexpr uint32_t k_wrapped = 0x80070000;
  constexpr uint32_t k_plain = 0xFFFF;
  const auto code = static_cast<uint32_t>(exit_code);
  const auto found = k_meanings.find((code & ~k_plain) == k_wrapped ? code & k_plain : code);
  return found == k_meanings.end() ? "" : found->second;
}

}  // namespace provision

#include "engine/run/installer.hpp"

#include <fmt/core.h>

#include "engine/reboot.hpp"
#include "engine/run/exit_codes.hpp"
#include "host/authenticode.hpp"

namespace provision {
namespace {

Path cached(const Installer& installer, const fetch::Cache& cache) {
  return installer.sha256 ? cache.place_of(*installer.sha256)
                          : cache.unchecked_place_of(installer.url);
}

// Windows chooses how to read a signature by the file's ending, so the copy has its proper name.
Path checked_copy(const Installer& installer, const User& user, const Services& services) {
  ToolEnvironment& tools = services.tools;
  Path copy = tools.put_copy(user, installer.name, cached(installer, services.downloader.cache()));
  if (installer.signer.empty()) {
    return copy;
  }
  const host::Signature signature = host::read_signature(copy, !tools.network().offline);
  if (!signature.fault.empty()) {
    throw Error(installer.name + " " + signature.fault,
                "it was not run; check the address, and any mirror or proxy on the way");
  }
  if (installer.signer != signature.name && installer.signer != signature.subject) {
    throw Error(Problem{fmt::format("{} is signed by '{}', not by '{}'", installer.name,
                                    signature.name, installer.signer),
                        "it was not run; check the address, and the spelling of `signer`",
                        {},
                        {"subject " + signature.subject}});
  }
  if (!signature.revocation_checked && tools.is_first("revocation of " + installer.url)) {
    services.events(Notice{fmt::format(
        "Windows cannot tell whether the certificate of {} has been revoked", signature.name)});
  }
  return copy;
}

std::string meaning_of(const CommandResult& result, const Installer& installer,
                       const Facts& facts) {
  if (const auto own = installer.failure_codes.find(result.exit_code);
      own != installer.failure_codes.end()) {
    return own->second;
  }
  return facts.is_windows() ? windows_meaning_of(result.exit_code) : "";
}

CommandResult start_installer(const Command& command, const Job& job) {
  try {
    return job.run(command);
  } catch (const Error& error) {
    Problem problem = error.problems().front();
    if (!job.machine.facts.is_windows()) {
      problem.hint = fmt::format(
          "if {} is mounted noexec, set TMPDIR to another folder; root's must be its own, and open "
          "for others to enter",
          scratch_parent(job.machine).str());
    }
    throw Error(problem);
  }
}

}  // namespace

void require_signer(const Installer& installer, const User& user, const Services& services) {
  if (!installer.sha256) {
    services.downloader.fetch_unchecked(installer.url);
  }
  try {
    writable_disk(services.machine).remove(checked_copy(installer, user, services));
  } catch (const Failure&) {
    if (!installer.sha256) {
      writable_disk(services.machine).remove(cached(installer, services.downloader.cache()));
    }
    throw;
  }
}

void run_installer(const Installer& installer, const Command& command, const Job& job) {
  constexpr Mode k_runnable{0700};
  const User& user = job.step.user;
  checked_copy(installer, user, job);
  const auto scratch = writable_disk(job.machine)
                           .rooted_at(job.tools.on_this_machine(job.tools.scratch(user)))
                           .as(user);
  scratch.set_permissions(Path() / installer.name, {k_runnable});
  const CommandResult result = start_installer(job.tools.as_tool(command, user), job);
  // It may be gigabytes. If something still runs from it, it goes with the scratch folder.
  best_effort([&] { scratch.remove(Path() / installer.name); });

  const bool asks = includes(installer.reboot_codes, result.exit_code);
  if (result.timed_out || !(asks || includes(installer.success_codes, result.exit_code))) {
    throw failure_of(installer.name, result,
                     result.timed_out ? "" : meaning_of(result, installer, job.machine.facts));
  }
  if (asks && can_reboot(job.machine.facts)) {
    job.journal.owe_reboot(job.machine.facts.boot_id, owed_for(job.step));
  }
}

}  // namespace provision

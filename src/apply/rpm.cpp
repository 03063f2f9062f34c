#include "apply/rpm.hpp"

#include <fmt/core.h>

#include "apply/announce.hpp"
#include "apply/packages.hpp"
#include "resources/rpm/rpm_setup.hpp"
#include "resources/rpm/rpm_solver.hpp"

namespace provision::apply {
namespace {

using namespace resources;

// yum can succeed with a part left undone.
void require_done(const Solution& solution, const RpmDatabase& now, const RpmTool& tool) {
  Strings undone;
  for (const auto& change : solution.changes) {
    const std::string& version = change.removes() ? change.from : change.to;
    const bool there =
        std::ranges::count(now.builds_of(change.name), version, &RpmBuild::version) > 0;
    if (there == change.removes()) {
      undone.push_back(
          fmt::format("{} {} is {} installed", change.name, version, there ? "still" : "not"));
    }
  }
  if (!undone.empty()) {
    throw Error(Problem{tool.name + " did not do all of its transaction",
                        "see what it printed, and run apply again",
                        {},
                        undone});
  }
}

// As with dpkg, a package that changes loses its hold, unless it is given a new one.
void write_locks(const PackageTransaction& transaction, const PackageAnswer& answer,
                 const RpmDatabase& now, const Job& job) {
  const auto bare = [](const std::string& name) { return name.substr(0, name.find(':')); };
  Strings released;
  for (const Strings& names : {answer.work.hold, answer.work.unhold}) {
    std::ranges::transform(names, std::back_inserter(released), bare);
  }
  for (const auto& change : answer.solution.changes) {
    if (!change.from.empty()) {
      released.push_back(bare(change.name));
    }
  }
  VersionLocks locks = now.locks();
  locks.release([&](const std::string& name) {
    return includes(released, name) ||
           (set_of(name, transaction) != nullptr && now.find(name) == nullptr);
  });
  for (const auto& name : answer.work.hold) {
    for (const auto& build : now.builds_of(name)) {
      locks.add(build.name, build.version);
    }
  }
  if (locks.str() != now.locks().str()) {
    const Path path = job.files.resolve(locks.path());
    announce_workplace(path.parent(), job);
    job.changed = true;
    job.files.write(path, locks.str());
  }
}

}  // namespace

void wait_for_rpm(const Services& services, std::chrono::seconds timeout) {
  const RpmTool tool = rpm_tool(services.machine.facts);
  wait_for_lock(
      {tool.name, {"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"}, tool.pid_file},
      services, timeout);
}

void perform_with_rpm(const PackageTransaction& transaction, const Solution& shown,
                      const Job& job) {
  wait_for_rpm(job, job.lock_timeout);
  const RpmDatabase installed(job.files, job.bench);
  const PackageWork work = assess_rpm(transaction, installed, job.files);
  PackageAnnouncer announcer(transaction, installed, job);
  if (!work.needs_solver()) {
    announcer.expect({}, work);
    write_locks(transaction, {.work = work}, installed, job);
    return;
  }
  for (const auto& warning :
       set_up_rpm(transaction.options, locks_for(transaction, installed), job.files, job)) {
    job.events(Notice{warning});
  }
  const PackageAnswer answer = solve_rpm(transaction, work, installed, job);
  job.require_shown(answer.solution.changes, shown, [&](const PackageChange& change) {
    return is_asked_for(change, transaction, installed);
  });
  wait_for_rpm(job, job.lock_timeout);
  announcer.expect(answer.solution.changes, answer.work);
  const RpmTool tool = rpm_tool(job.machine.facts);
  if (const CommandResult result = job.run(rpm_command(answer.command, job.bench), false);
      !result.ok()) {
    throw failure_of(tool.name, result);
  }
  const RpmDatabase now(job.files, job.bench);
  require_done(answer.solution, now, tool);
  write_locks(transaction, answer, now, job);
  announcer.settle();
}

}  // namespace provision::apply

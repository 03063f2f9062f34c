#include "engine/run/perform.hpp"

#include <fmt/core.h>

#include "engine/commands.hpp"
#include "engine/package_manager.hpp"
#include "engine/reboot.hpp"
#include "engine/run/files.hpp"
#include "engine/run/installer.hpp"
#include "engine/run/intents.hpp"
#include "engine/run/preflight.hpp"
#include "engine/run/variables.hpp"

namespace provision {
namespace {

using provision::perform;

void perform(const RunCommand& run, const Job& job) {
  record_intent(run.effects, job);
  if (!job.step.is_exact() && is_guarded(run, job.step.user, job.files, job.tools)) {
    job.events(Notice{"its guard is met by now, so it does not run"});
  } else if (run.installer) {
    run_installer(*run.installer, run.command, job);
  } else if (const CommandResult result = job.run(run.command); !result.ok()) {
    throw failure_of(run.command.arguments.front(), result);
  }
}

void perform(const ChangePackages& packages, const Job& job) {
  packages.transaction.manager().apply(packages, job);
}

void perform(const CustomOperation& custom, const Job& job) {
  custom.perform(custom.record, job);
}

void perform(const Reboot& /*reboot*/, const Job& /*job*/) {
  throw Error("internal error: a reboot ends the run, and is no part of another step");
}

void require_as_planned(const Job& job) {
  for (const auto& [path, digest] : job.step.relies_on) {
    if (digest_of(job.files, path) == digest) {
      continue;
    }
    if (job.step.is_exact()) {
      throw changed_since_plan(path, job.step);
    }
    if (job.files.inspect(path).type == FileType::regular) {
      job.events(Notice{
          fmt::format("{} has changed since the plan was made; it is backed up", path.str())});
    }
  }
}

// A deletion with no backup was allowed because of what the folder held at planning time.
void require_still_harmless(const Goal& goal, const Job& job) {
  if (!job.step.takes_back || job.step.reversible || job.step.destructive) {
    return;
  }
  Context context{job, Depth::solve};
  Step now = goal.outline;
  goal.plan(now, context);
  if (now.destructive) {
    throw Error(Problem{"the step has become destructive since the plan was made",
                        "run this again, and read the new plan",
                        {},
                        now.notes});
  }
}

void take(const Goal& goal, const Job& job) {
  if (host::interrupted()) {
    throw Interrupted("interrupted");
  }
  if (job.step.needs_root && !job.machine.self.is_root()) {
    throw Error("an earlier step has made this one necessary, and it needs " +
                    std::string(superuser_of(job.machine)),
                "run the same command with those rights");
  }
  require_as_planned(job);
  require_still_harmless(goal, job);
  for (const auto& operation : job.step.operations) {
    if (const auto* write = std::get_if<WriteFile>(&operation)) {
      validate(*write, job);
    }
  }
  job.journal.begin(job.step);
  if (job.step.needs_reboot) {  // This comes first, so that a killed run cannot forget it.
    job.journal.owe_reboot(job.machine.facts.boot_id, owed_for(job.step));
  }
  for (const auto& operation : job.step.operations) {
    std::visit([&](const auto& each) { perform(each, job); }, operation);
  }
  job.journal.performed(job.step);
  if (job.step.kind == k_repair || host::interrupted()) {  // The next plan looks at the outcome.
    return;
  }
  if (const Step now = look_at(goal, job); now.changes()) {
    throw Error("the step ran, and yet " + now.why(),
                "see what it printed; its work may have gone elsewhere");
  }
}

// An earlier step may have come to need a package that this one was to take away.
Step narrowed(Step step, const Step& now) {
  for (auto& operation : step.operations) {
    if (auto* change = std::get_if<ChangePackages>(&operation);
        change != nullptr && change->forced) {
      std::erase_if(change->shown.changes, [&](const PackageChange& each) {
        return std::ranges::count(now.packages(), each.name, &PackageChange::name) == 0;
      });
    }
  }
  return step;
}

}  // namespace

bool take_if_needed(const Goal& goal, const Job& job) {
  if (!goal.looks_again || job.step.is_exact()) {
    take(goal, job);
  } else if (const Step now = look_at(goal, job); now.changes()) {
    const Step step = narrowed(job.step, now);
    take(goal, {job, step, job.files, job.journal, job.spools, job.lock_timeout, job.changed,
                job.fall_in_line});
  } else {
    job.events(Notice{"it is as the recipe says by now"});
    return false;
  }
  job.journal.end(true);
  return true;
}

}  // namespace provision

#include "apply/executor.hpp"

#include <fmt/core.h>

#include <array>

#include "apply/apt.hpp"
#include "apply/files.hpp"
#include "apply/python.hpp"
#include "resources/command.hpp"

namespace provision::apply {
namespace {

using apply::perform;

void perform(const RunCommand& run, const Job& job) {
  if (run.is_apt) {
    run_apt(run.command.arguments, job);
  } else if (!job.step.is_exact() &&
             resources::is_guarded(run, job.step.user, job.files, job.bench)) {
    job.events(Notice{"its guard is met by now, so it does not run"});
  } else if (const CommandResult result = job.run(run.command); !result.ok()) {
    throw resources::failure_of(run.command.arguments.front(), result);
  }
}

void perform(const ChangePackages& packages, const Job& job) {
  std::visit([&](const auto& transaction) { perform(transaction, packages.shown, job); },
             packages.transaction);
}

void require_as_planned(const Job& job) {
  for (const auto& [path, digest] : job.step.relies_on) {
    if (resources::digest_of(job.files, path) == digest) {
      continue;
    }
    if (job.step.is_exact()) {
      throw Error(path.str() + " has changed since the plan was made",
                  "run apply again, and read the new plan");
    }
    if (job.files.inspect(path).type == FileType::regular) {
      job.events(Notice{fmt::format("{} has changed since the plan was made; a copy goes to {}",
                                    path.str(), job.journal.folder().str())});
    }
  }
}

void take(const resources::Goal& goal, const Job& job) {
  if (host::interrupted()) {
    throw Error("interrupted");
  }
  require_as_planned(job);
  for (const auto& operation : job.step.operations) {
    if (const auto* write = std::get_if<WriteFile>(&operation)) {
      validate(*write, job);
    }
  }
  job.journal.begin(job.step);
  for (const auto& operation : job.step.operations) {
    std::visit([&](const auto& each) { perform(each, job); }, operation);
  }
  job.journal.performed(job.step);
  if (const Step now = plan::look_at(goal, job); now.changes()) {
    throw Error("the step ran, and yet " + now.why(),
                "see what it printed; its work may have gone elsewhere");
  }
}

// A later step can undo an earlier one, or one that had nothing to do.
void require_all_met(const resources::Goals& goals, const resources::Services& services) {
  Problems problems;
  for (const auto& step : plan::make_plan(goals, services, resources::Depth::look).steps) {
    if (step.changes()) {
      problems.add(fmt::format("another step has undone {}: {}", step.title, step.why()),
                   "run apply again; if this recurs, two resources contradict each other",
                   step.position);
    }
  }
  problems.throw_if_any();
}

// Nothing may escape once the machine has changed: the report must say how far the run came.
std::vector<Problem> problems_of(const Position& position, const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (Error& error) {
    error.locate(position);
    return error.problems();
  } catch (const std::exception& error) {
    return {{std::string("internal error: ") + error.what(), "please report this", position}};
  }
}

}  // namespace

std::string_view name_of(StepStatus status) {
  constexpr std::array<std::string_view, 4> k_names{"unchanged", "done", "failed", "not_run"};
  return k_names.at(static_cast<size_t>(status));
}

Report execute(const plan::Plan& plan, const resources::Goals& goals,
               const resources::Services& services, Journal& journal,
               std::chrono::seconds lock_timeout) {
  Report report;
  const host::Files files(services.machine.root);
  const size_t total = plan.totals().changes;
  size_t number = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    if (!step.changes() || !report.failure.empty()) {
      report.statuses.push_back(step.changes() ? StepStatus::not_run : StepStatus::unchanged);
      continue;
    }
    services.events(StepStarted{++number, total, step.title});
    report.failure = problems_of(step.position, [&] {
      take(*goals[i], {services, step, files.as(step.user), journal, lock_timeout, report.changed});
    });
    append(report.failure,
           problems_of({}, [&] { journal.end(step, report.failure.empty() ? "done" : "failed"); }));
    report.statuses.push_back(report.failure.empty() ? StepStatus::done : StepStatus::failed);
  }
  if (report.failure.empty() && plan.steps.size() > 1) {
    report.failure = problems_of({}, [&] { require_all_met(goals, services); });
  }
  append(report.failure,
         problems_of({}, [&] { journal.finish(report.failure.empty() ? "changed" : "failed"); }));
  return report;
}

}  // namespace provision::apply

#include "apply/python.hpp"

#include "apply/announce.hpp"
#include "apply/conda_origins.hpp"
#include "apply/conda_watch.hpp"
#include "base/conda_spec.hpp"
#include "base/pip_requirement.hpp"
#include "resources/conda/conda_locked.hpp"
#include "resources/conda/conda_solver.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/locked.hpp"
#include "resources/pip/pip_lock.hpp"
#include "resources/pip/pip_solver.hpp"

namespace provision::apply {
namespace {

using namespace resources;
using Subject = Effect::Subject;

// They end as they began, but a kill between must be repaired like any other.
Effects reinstalls_of(const Effect& sample, const Solution& solution, const Inventory& before,
                      const Inventory& expected) {
  Effects effects;
  for (const auto& change : solution.changes) {
    if (!change.removes() && state_in(before, change.name) == expected.at(change.name)) {
      Effect& effect = effects.emplace_back(sample);
      effect.name = change.name;
      effect.before = effect.after = expected.at(change.name);
    }
  }
  return effects;
}

// Announces what a solution will change, and afterwards what else did change.
void change_packages(const Effect& sample, const std::function<Inventory()>& inventory,
                     const Solution& solution, const Strings& asked_for, const Job& job,
                     const std::function<void()>& work) {
  const Inventory before = inventory();
  Inventory expected = before;
  for (const auto& change : solution.changes) {
    expected[change.name] = trim(change.to + " " + change.build);
  }
  announce_packages(sample, before, expected, asked_for, job);
  announce(reinstalls_of(sample, solution, before, expected), job);
  work();
  announce_packages(sample, expected, inventory(), asked_for, job);
}

void run_conda(const Command& command, const CondaTransaction& transaction, uint64_t download_bytes,
               const Job& job) {
  host::Launch launch = job.bench.launch(command, job.step.user);
  CondaWatch watch(job, download_bytes);
  launch.on_line = [&](std::string_view line) { watch.hear(line); };
  launch.on_wait = [&] { watch.look(); };
  const CommandResult result = job.run(launch);
  watch.finish(result.ok());
  if (!result.ok()) {
    throw failure_of(transaction.tool.program.name(), result);
  }
}

void run_pip(const Strings& arguments, const PipTransaction& transaction, const Job& job) {
  const User& user = job.step.user;
  const SitePackages site(job.files, transaction, user);
  const CommandResult result = job.run(pip_command(arguments, transaction, site, user, job.bench));
  if (!result.ok()) {
    throw failure_of("pip", result);
  }
}

// Empty unless a lock has all that `solution` installs. A repair needs no network then either.
std::vector<LockedPackage> fetch_locked(std::string_view manager, const Solution& solution,
                                        const Job& job) {
  const bool removes = std::ranges::any_of(solution.changes, &PackageChange::removes);
  auto packages = job.lock != nullptr && !removes
                      ? job.lock->packages_for(job.step.id, manager, solution.changes)
                            .value_or(std::vector<LockedPackage>{})
                      : std::vector<LockedPackage>{};
  job.fetch(packages);
  return packages;
}

void install(const CondaTransaction& transaction, const Solution& solution, bool exists,
             bool forced, const Job& job) {
  const User& user = job.step.user;
  const auto locked = fetch_locked("conda", solution, job);
  if (!locked.empty()) {
    for (const auto& command :
         locked_conda_commands(transaction, solution, exists, locked, user, job)) {
      run_conda(command, transaction, 0, job);
    }
  } else if (forced) {
    for (const auto& arguments : forcing_conda_arguments(transaction, solution, job.bench)) {
      run_conda(forcing_conda_command(arguments, transaction, solution, user, job.bench),
                transaction, 0, job);
    }
  } else {
    run_conda(conda_command(transaction, solution, exists, user, job.bench), transaction,
              solution.download_bytes, job);
  }
  if (!locked.empty() || job.machine.facts.image) {
    restore_conda_origins(transaction.prefix, solution, locked, job);
  }
}

// What fails ahead of the plan's order may lack something that an earlier step brings.
template <typename Solve>
auto solve_in_time(const Job& job, const Solve& solve) {
  try {
    return solve();
  } catch (const Error&) {
    if (host::interrupted() || !job.fall_in_line()) {
      throw;
    }
  }
  return solve();
}

std::vector<Strings> pip_commands(const PipTransaction& transaction,
                                  const std::optional<Solution>& solution, bool forced,
                                  const Job& job) {
  const auto locked = fetch_locked("pip", solution.value_or(Solution{}), job);
  if (!locked.empty()) {
    const Path folder = stage(locked, file_name_of, job.step.user, job).front().parent();
    return locked_pip_arguments(transaction, locked, folder.str());
  }
  if (forced && solution) {
    return forcing_pip_arguments(transaction, *solution, job.bench);
  }
  return {pip_arguments(transaction, solution ? &*solution : nullptr, job.bench)};
}

}  // namespace

void perform(const CondaTransaction& transaction, const ChangePackages& change, const Job& job) {
  const User& user = job.step.user;
  const Solution& shown = change.shown;
  const bool exists = is_conda_environment(job.files, transaction.prefix);
  const auto never = [](const PackageChange&) { return false; };
  Solution solution = shown;
  // With every package pinned, a new environment can only be what was shown.
  if (!change.forced && (exists || !job.step.is_exact())) {
    const LockedSet* set = locked_set(job.step, job);
    solution = solve_in_time(job, [&] {
      return set != nullptr
                 ? locked_conda_changes(*set, read_conda_records(job.files, transaction.prefix))
                 : solve_conda(transaction, exists, user, job,
                               job.step.is_exact() ? &shown : nullptr);
    });
    job.require_shown(solution.changes, shown, never);
    if (exists && solution.changes.empty()) {
      return;
    }
  }
  const Path prefix = job.files.resolve(transaction.prefix);
  if (!exists) {
    announce({{.subject = Subject::conda_env,
               .place = prefix,
               .after = Effect::k_on,
               .old = job.files.inspect(prefix)}},
             job);
  }
  Strings names;
  for (const auto& spec : transaction.specs) {
    names.push_back(CondaSpec::parse(spec).name());
  }
  const auto inventory = [&] { return inventory_of(transaction, job.files); };
  change_packages({Subject::conda_package, prefix}, inventory, solution, names, job,
                  [&] { install(transaction, solution, exists, change.forced, job); });
}

void perform(const PipTransaction& transaction, const ChangePackages& change, const Job& job) {
  const User& user = job.step.user;
  Strings names;
  for (const auto& text : transaction.requirements) {
    names.push_back(PipRequirement::parse(text).name());
  }
  std::optional<Solution> solution = change.shown;
  if (!change.forced && !job.step.is_exact()) {
    const SitePackages site(job.files, transaction, user);
    const LockedSet* set = locked_set(job.step, job);
    solution = solve_in_time(job, [&]() -> std::optional<Solution> {
      return set != nullptr ? locked_pip_changes(*set, site)
                            : solve_pip(transaction, site, user, job, Sizes::left_out);
    });
    job.require_shown(solution.value_or(Solution{}).changes, change.shown,
                      [&](const PackageChange& each) { return includes(names, each.name); });
  }
  if (solution && solution->changes.empty()) {
    return;
  }
  // A source archive may be built with what earlier steps install.
  if (!solution || !solution->is_prebuilt) {
    job.fall_in_line();
  }
  const std::vector<Strings> commands = pip_commands(transaction, solution, change.forced, job);
  const Path python = job.files.resolve(transaction.python.parent()) / transaction.python.name();
  const auto inventory = [&] { return inventory_of(transaction, job.files, user); };
  change_packages({Subject::pip_package, python}, inventory, solution.value_or(Solution{}), names,
                  job, [&] {
                    for (const auto& arguments : commands) {
                      run_pip(arguments, transaction, job);
                    }
                  });
}

}  // namespace provision::apply

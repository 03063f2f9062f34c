#include "packages/python/apply.hpp"

#include "engine/locked.hpp"
#include "engine/run/intents.hpp"
#include "packages/conda/carrier.hpp"
#include "packages/conda/channels.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/origins.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/spec.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"
#include "packages/conda/watch.hpp"

namespace provision {
namespace {

void run_conda(const Command& command, const CondaTransaction& transaction, uint64_t download_bytes,
               const Job& job) {
  host::Launch launch = job.tools.launch(command, job.step.user);
  CondaWatch watch(job, transaction, download_bytes);
  launch.on_line = [&](std::string_view line) { watch.hear(line); };
  launch.on_wait = [&] { watch.look(); };
  const CommandResult result = job.run(launch);
  watch.finish(result.ok());
  if (!result.ok()) {
    throw failure_of(transaction.tool.program.name(), result);
  }
}

// Returns nothing unless a lock has all that `solution` installs. If it has, a repair needs no
// network either.
std::vector<LockedPackage> fetch_locked(const Solution& solution, const Job& job) {
  const bool removes = std::ranges::any_of(solution.changes, &PackageChange::removes);
  auto packages = job.lock != nullptr && !removes
                      ? job.lock->packages_for(job.step.id, "conda", solution.changes)
                            .value_or(std::vector<LockedPackage>{})
                      : std::vector<LockedPackage>{};
  job.fetch(packages);
  return packages;
}

void install(const CondaTransaction& transaction, const Solution& solution, bool exists,
             bool forced, const Job& job) {
  const User& user = job.step.user;
  const auto locked = fetch_locked(solution, job);
  if (!locked.empty()) {
    for (const auto& command :
         locked_conda_commands(transaction, solution, exists, locked, user, job)) {
      run_conda(command, transaction, 0, job);
    }
  } else if (forced) {
    forget_requests(transaction.prefix, solution, job);
    for (const auto& arguments : forcing_conda_arguments(transaction, solution, job.tools)) {
      run_conda(forcing_conda_command(arguments, transaction, solution, user, job.tools),
                transaction, 0, job);
    }
  } else {
    run_conda(conda_command(transaction, solution, exists, user, job.tools), transaction,
              solution.download_bytes, job);
  }
  if (!locked.empty() || job.machine.facts.image || has_private_channel(transaction, job.tools)) {
    restore_conda_origins(transaction, solution, locked, job);
  }
  settle_history(transaction.prefix, forced ? Strings{} : transaction.specs, job);
}

// An open step may turn out to change Python although the plan did not, or the other way round.
bool carries_over(const CondaTransaction& transaction, const Solution& solution, const Job& job) {
  if (job.step.kind == k_repair) {
    return transaction.carry_over.has_value();
  }
  const auto next = next_python(read_conda_records(job.files, transaction.prefix), solution);
  if (next && transaction.carry_over && series_of(transaction.carry_over->to) == series_of(*next)) {
    return true;
  }
  const SitePackages site(job.files, {python_of(transaction.prefix)}, job.step.user);
  if (next && site.versions() != site.installed_by_conda()) {
    throw Error("the step would change Python, which the plan did not show",
                "run this again, and read the new plan");
  }
  return false;
}

}  // namespace

void apply_with_conda(const CondaTransaction& transaction, const ChangePackages& change,
                      const Job& job) {
  const User& user = job.step.user;
  const Solution& shown = change.shown;
  const bool exists = is_conda_environment(job.files, transaction.prefix);
  const auto never = [](const PackageChange&) { return false; };
  Solution solution = shown;
  // With every package pinned, a new environment can only be what was shown.
  if (!change.forced && (exists || !job.step.is_exact())) {
    const LockedSet* set = locked_set(job.step, job);
    solution = solve_in_time(job, [&] {
      return set != nullptr ? locked_conda_changes(*set, job.files, transaction.prefix)
                            : solve_conda(transaction, exists, user, job,
                                          job.step.is_exact() ? &shown : nullptr);
    });
    job.require_shown(solution.changes, shown, never);
    if (exists && solution.changes.empty()) {
      return;
    }
  }
  std::optional<Carrier> carrier;
  if (carries_over(transaction, solution, job) && transaction.carry_over) {
    carrier.emplace(*transaction.carry_over, transaction.prefix, job);
  }
  const Path prefix = job.files.resolve(transaction.prefix);
  if (!exists) {
    record_intent({{.subject = subjects::k_conda_env,
                    .place = prefix,
                    .after = Effect::k_on,
                    .old = job.files.inspect(prefix)}},
                  job);
  }
  Strings names;
  for (const auto& spec : transaction.specs) {
    names.push_back(CondaSpec::parse(spec).name());
  }
  PackageEffects effects(
      {subjects::k_conda_package, prefix}, [&] { return inventory_of(transaction, job.files); },
      names, job);
  const CondaRecords records = read_conda_records(job.files, transaction.prefix);
  effects.expect(solution, [&](const std::string& name) {
    return former_channel(job.files, records.at(name), job.tools);
  });
  if (carrier) {
    carrier->record_intent();
  }
  back_up_files(transaction.backed_up, job);
  install(transaction, solution, exists, change.forced, job);
  effects.settle();
  if (!carrier) {
    return;
  }
  try {
    carrier->finish();
  } catch (const Error&) {
    job.journal.note_cut_short();  // The next run then continues from here.
    throw;
  }
}

}  // namespace provision

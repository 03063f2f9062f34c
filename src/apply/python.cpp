#include "apply/python.hpp"

#include "apply/conda_watch.hpp"
#include "resources/conda/conda_solver.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/pip/pip_solver.hpp"

namespace provision::apply {

using namespace resources;

void perform(const CondaTransaction& transaction, const Solution& shown, const Job& job) {
  const User& user = job.step.user;
  const bool exists = is_conda_environment(job.files, transaction.prefix);
  const auto never = [](const PackageChange&) { return false; };
  Solution solution = shown;
  // With every package pinned, a new environment can only be what was shown.
  if (exists || !job.step.is_exact()) {
    solution = solve_conda(transaction, exists, user, job, job.step.is_exact() ? &shown : nullptr);
    job.require_shown(solution.changes, shown, never);
    if (exists && solution.changes.empty()) {
      return;
    }
  }
  host::Launch launch =
      job.bench.launch(conda_command(transaction, solution, exists, user, job.bench), user);
  CondaWatch watch(job, solution.download_bytes);
  launch.on_line = [&](std::string_view line) { watch.hear(line); };
  launch.on_wait = [&] { watch.look(); };
  const CommandResult result = job.run(launch);
  watch.finish(result.ok());
  if (!result.ok()) {
    throw failure_of(transaction.tool.program.name(), result);
  }
}

void perform(const PipTransaction& transaction, const Solution& shown, const Job& job) {
  const User& user = job.step.user;
  const SitePackages site(job.files, transaction, user);
  std::optional<Solution> solution = shown;
  if (!job.step.is_exact()) {
    solution = solve_pip(transaction, site, user, job);
    job.require_shown(
        solution.value_or(Solution{}).changes, shown, [&](const PackageChange& change) {
          return std::ranges::any_of(transaction.requirements, [&](const std::string& text) {
            return PipRequirement::parse(text).name() == change.name;
          });
        });
  }
  if (solution && solution->changes.empty()) {
    return;
  }
  const Strings arguments = pip_arguments(transaction, solution ? &*solution : nullptr, job.bench);
  const CommandResult result = job.run(pip_command(arguments, transaction, site, user, job.bench));
  if (!result.ok()) {
    throw failure_of("pip", result);
  }
}

}  // namespace provision::apply

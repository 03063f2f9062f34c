#include "packages/python/damage.hpp"

#include <fmt/core.h>

#include "engine/locked.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/solver.hpp"
#include "packages/pip/lock.hpp"
#include "packages/pip/solver.hpp"

namespace provision {
namespace {

// With hashes, pip would install again all that the transaction names.
PipTransaction narrowed_to(PipTransaction transaction, const Solution& solution) {
  transaction.requirements.clear();
  for (const auto& change : solution.changes) {
    transaction.requirements.push_back(change.name + "==" + change.to);
  }
  return transaction;
}

std::vector<Strings> commands_for(const ChangePackages& change,
                                  const std::vector<LockedPackage>& locked,
                                  ToolEnvironment& tools) {
  if (const auto* conda = change.transaction.get_if<CondaTransaction>()) {
    return locked.empty() ? forcing_conda_arguments(*conda, change.shown, tools)
                          : locked_conda_arguments(*conda, change.shown, true);
  }
  const auto& pip = change.transaction.get<PipTransaction>();
  if (!locked.empty()) {
    return locked_pip_arguments(pip, locked, k_locked_folder);
  }
  std::vector<Strings> commands;
  for (const auto& batch : batches_of(pip, change.shown)) {
    append(commands, forcing_pip_arguments(batch.transaction, batch.solution, tools));
  }
  return commands;
}

}  // namespace

std::optional<Path> first_missing(const std::vector<Path>& paths, const host::FileView& files) {
  const auto found = std::ranges::find_if(paths, [&](const Path& path) {
    return !path.str().ends_with(".pyc") && !files.inspect(path).exists();
  });
  return found == paths.end() ? std::nullopt : std::optional(*found);
}

void add_reinstall(Step& step, Context& context, const Transaction& transaction,
                   const std::vector<Damage>& damages, const Path& folder) {
  const auto changed = step.packages();
  ChangePackages change{.transaction = transaction, .forced = true};
  for (const auto& [package, lost, finding] : damages) {
    if (std::ranges::count(changed, package.name, &PackageChange::name) == 0) {
      change.shown.changes.push_back(package);
      step.found(Action::change, !finding.empty()
                                     ? finding
                                     : fmt::format("{} has lost files, such as {}", package.name,
                                                   context.machine.shown(lost)));
    }
  }
  if (change.shown.changes.empty()) {
    return;
  }
  std::ranges::sort(change.shown.changes, {}, &PackageChange::name);
  if (auto* pip = change.transaction.get_if<PipTransaction>()) {
    *pip = narrowed_to(*pip, change.shown);
  }
  context.require_access(step, folder);
  const LockedSet* set = locked_set(step, context);
  const auto locked =
      set != nullptr ? packages_in(*set, change.shown) : std::vector<LockedPackage>{};
  for (const auto& file : files_of(locked)) {
    context.require_download(step, file);
  }
  const auto commands = commands_for(change, locked, context.tools);
  step.commands.insert(step.commands.begin(), commands.begin(), commands.end());
  step.operations.insert(step.operations.begin(), change);
  step.sizes_known = step.sizes_known && !locked.empty();
}

}  // namespace provision

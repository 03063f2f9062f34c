#include "packages/python/users_work.hpp"

#include <fmt/core.h>

#include "packages/pip/users_files.hpp"

namespace provision {
namespace {

void back_up_edits(const std::vector<Path>& edited, std::vector<Path>& backed_up, Step& step,
                   const Machine& machine) {
  for (const auto& file : edited) {
    step.destructive = true;
    step.notes.push_back(
        fmt::format("{} was edited by hand; it is backed up", machine.shown(file)));
    backed_up.push_back(file);
  }
}

void guard(PipTransaction& pip, const Solution& solution, Step& step, const Context& context) {
  const ProjectedView files = context.files(step.user);
  const SitePackages site(files, pip, step.user);
  const KnownSources known(context.state, pip.python, files);
  for (const auto& change : solution.changes) {
    if (!site.is_from_a_source(change.name) && !known.is_other_build(site, change.name)) {
      back_up_edits(users_files_of(site, change.name, known), pip.backed_up, step, context.machine);
      continue;
    }
    step.destructive = true;
    step.notes.push_back(fmt::format("{} {} is a build of your own; its files are backed up",
                                     change.name, change.from));
    append(pip.backed_up, present_files_of(site, change.name));
  }
}

void guard(CondaTransaction& conda, const Solution& solution, Step& step, const Context& context) {
  Strings names;
  for (const auto& change : solution.changes) {
    if (!change.from.empty()) {
      names.push_back(change.name);
    }
  }
  back_up_edits(
      edited_conda_files(names, conda.prefix, context.machine.files(step.user), step.user),
      conda.backed_up, step, context.machine);
}

}  // namespace

void guard_users_work(Step& step, const Context& context) {
  for (auto& operation : step.operations) {
    auto* change =
        context.depth == Depth::solve ? std::get_if<ChangePackages>(&operation) : nullptr;
    if (change == nullptr) {
      continue;
    }
    if (auto* pip = change->transaction.get_if<PipTransaction>()) {
      guard(*pip, change->shown, step, context);
    } else if (auto* conda = change->transaction.get_if<CondaTransaction>()) {
      guard(*conda, change->shown, step, context);
    }
  }
}

}  // namespace provision

// This file finishes or discards what a killed conda has left.

#include "engine/files/file_planner.hpp"
#include "packages/conda/damage.hpp"
#include "packages/conda/history.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/survey.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"
#include "packages/pip/sources.hpp"
#include "packages/python/damage.hpp"
#include "packages/python/environment.hpp"

namespace provision {

namespace {

// Returns what a step that changed the series of Python had planned for pip's packages.
std::optional<CarryOver> carry_over_in(const Effects& conda, const Effects& pip, const Step& step,
                                       const Context& context) {
  const auto python = std::ranges::find(conda, "python", &Effect::name);
  if (python == conda.end() || !changes_series(*python)) {
    return std::nullopt;
  }
  CarryOver carry{python_in_state(python->before), python_in_state(python->after)};
  const KnownSources sources(context.state, python_of(python->place), context.files(step.user));
  for (const auto& effect : pip) {
    if (!effect.before.empty()) {
      carry.dropped.push_back(effect.name);
    }
    if (!effect.after.empty()) {
      carry.reinstalled.changes.push_back({effect.name, effect.before, effect.after});
      carry.sources[effect.name] = sources.find(effect.name, effect.after).value_or(PipSource{});
    }
  }
  return carry;
}

void finish_conda(const Effects& effects, const std::optional<CarryOver>& carry, Step& step,
                  Context& context) {
  const ProjectedView files = context.files(step.user);
  const Path& prefix = effects.front().place;
  if (is_frozen(files, prefix)) {
    return;
  }
  const CondaRecords records = read_conda_records(files, prefix);
  Solution rest;
  bool was_begun = false;
  for (const auto& effect : effects) {
    const auto record = records.find(effect.name);
    std::string now = record == records.end() ? "" : record->second.state();
    if (!now.empty() && !is_readable(files, record->second)) {
      discard(record->second.file, "the record of a half-installed package", step, context);
      now.clear();
      was_begun = true;
    }
    std::vector<Path> paths;
    for (const auto& file : now.empty() ? Strings{} : conda_files(files, record->second)) {
      paths.push_back(prefix / file);
    }
    const bool is_whole = !first_missing(paths, files);
    was_begun = was_begun || now != effect.before || !is_whole;
    if ((now.empty() || effect.accounts_for(now)) && (now != effect.after || !is_whole)) {
      rest.changes.push_back(change_between(effect, now, effect.after));
    }
  }
  CondaTransaction transaction = conda_transaction_of(effects.front());
  // Nothing is carried over to a Python that the user has replaced since.
  if (const auto python = python_in(records);
      carry &&
      (next_python(records, rest) || !python || series_of(*python) == series_of(carry->to))) {
    transaction.carry_over = carry;
  }
  if (was_begun && (!rest.changes.empty() || transaction.carry_over) &&
      files.inspect(prefix / "conda-meta").exists()) {
    step.found(Action::change, "conda was stopped in " + context.machine.shown(prefix));
    force_packages(step, transaction, rest, context);
  }
}

}  // namespace

void repair_conda_environment(const Effects& effects, Step& step, Context& context) {
  const Effect& environment = *std::ranges::find(effects, subjects::k_conda_env, &Effect::subject);
  const ProjectedView files = context.files(step.user);
  const Path& prefix = environment.place;
  if (files.resolve(prefix) != prefix || files.inspect(prefix).type != FileType::directory ||
      (environment.old.exists() && environment.before.empty() && files.list(prefix).empty())) {
    return;
  }
  if (environment.after.empty()) {
    finish_removal(environment, step, context);
    return;
  }
  const Effects intended = effects_on(subjects::k_conda_package, effects);
  const CondaRecords records = read_conda_records(files, prefix);
  const Path history = prefix / "conda-meta/history";
  const bool is_taken_over = has_others_entries(files.read(history).value_or("")) ||
                             std::ranges::any_of(records, [&](const auto& entry) {
                               return std::ranges::count(intended, entry.first, &Effect::name) == 0;
                             });
  Strings unrecorded;
  for (const auto& effect : intended) {
    if (!records.contains(effect.name) || !is_readable(files, records.at(effect.name))) {
      unrecorded.push_back(effect.name + "-" + replace_all(effect.after, " ", "-"));
    }
  }
  const bool has_history = files.inspect(history).exists();
  if (is_taken_over || (unrecorded.empty() && has_history)) {
    return;
  }
  const auto unlisted =
      context.depth == Depth::solve
          ? unpacked_files(unrecorded, prefix, python_in(records), step.user, context.tools)
          : std::set<Path>{};
  if (users_work_in(prefix, effects, files, step.user, context.state, unlisted).names.empty()) {
    discard(prefix, "half made", step, context);
    return;
  }
  // The environment holds the user's work, so it is finished and not discarded.
  if (!has_history && !records.empty()) {
    FilePlanner(step, context).want(WriteFile{history, std::string()});
  }
  if (!intended.empty()) {
    finish_conda(intended, std::nullopt, step, context);
  }
}

void repair_conda_packages(const Effects& effects, Step& step, Context& context) {
  const Effects conda = effects_on(subjects::k_conda_package, effects);
  const Effects pip = effects_on(subjects::k_pip_package, effects);
  finish_conda(conda, carry_over_in(conda, pip, step, context), step, context);
}

}  // namespace provision

// Fixes what a killed step left of files, conda environments and pip's packages.

#include <fmt/core.h>

#include <utility>

#include "packages/conda/history.hpp"
#include "packages/conda/python.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/unpacked.hpp"
#include "packages/python/damage.hpp"
#include "engine/files/file_planner.hpp"
#include "engine/files/hard_links.hpp"
#include "packages/pip/site_packages.hpp"
#include "packages/conda/carry_over.hpp"
#include "packages/pip/sources.hpp"
#include "packages/conda/survey.hpp"

namespace provision {
namespace {

using Subject = Effect::Subject;
using Extent = RemovePath::Extent;

// Removes something that only a killed step can have left, and so needs no backup.
void discard(const Path& path, const std::string& why, Step& step, Context& context) {
  const bool is_folder = context.files(step.user).inspect(path).type == FileType::directory;
  step.found(Action::remove, fmt::format("{} is {}", context.machine.shown(path), why));
  RemovePath removal{path, is_folder ? Extent::tree : Extent::file};
  if (is_folder && context.depth == Depth::solve) {
    removal.seen = tree_stamp(context.machine.files(step.user), path);
  }
  step.operations.emplace_back(removal);
  context.require_access(step, path.parent());
  FilePlanner(step, context).project(path, {});
}

bool is_temporary(const std::string& name) {
  constexpr std::string_view k_start = host::k_temporary_prefix;
  constexpr size_t k_digits = 8;
  return name.starts_with(k_start) && name.size() == k_start.size() + k_digits &&
         parse_number(name.substr(k_start.size()), 16);
}

bool holds_newer_file(const Path& folder, int64_t time, const host::FileView& files) {
  return std::ranges::any_of(files.list(folder), [&](const std::string& name) {
    const FileState state = files.inspect(folder / name);
    return state.type == FileType::directory
               ? name != "__pycache__" && holds_newer_file(folder / name, time, files)
               : state.modified > time;
  });
}

class StepRepair final : public Goal {
 public:
  explicit StepRepair(Effects effects) : m_effects(std::move(effects)) {}

  void plan(Step& step, Context& context) const override {
    sweep(step, context);
    finish_overwrites(m_effects, step, context);
    const auto environment = std::ranges::find(m_effects, Subject::conda_env, &Effect::subject);
    if (environment != m_effects.end()) {
      discard_half(*environment, step, context);
      return;
    }
    const Effects conda = of(Subject::conda_package);
    const Effects pip = of(Subject::pip_package);
    const auto carry = carry_over_in(conda, pip, step, context);
    if (!pip.empty() && !carry) {
      finish_pip(pip, step, context);
    }
    if (!conda.empty()) {
      finish_conda(conda, carry, step, context);
    }
  }

 private:
  [[nodiscard]] Effects of(Subject subject) const {
    Effects effects = m_effects;
    std::erase_if(effects, [&](const Effect& effect) { return effect.subject != subject; });
    return effects;
  }

  void sweep(Step& step, Context& context) const {
    const ProjectedView files = context.files(step.user);
    std::set<Path> folders;
    std::set<Path, std::greater<>> made;
    for (const auto& effect : m_effects) {
      if (effect.subject == Subject::path || effect.subject == Subject::workplace) {
        folders.insert(effect.subject == Subject::path ? effect.place.parent() : effect.place);
      }
      if (effect.before == k_missing_digest && effect.after == k_folder_digest) {
        made.insert(effect.place);
      }
    }
    for (const auto& each : folders) {
      for (const auto& name : files.resolve(each) == each ? files.list(each) : Strings{}) {
        if (is_temporary(name) && files.inspect(each / name).type != FileType::directory) {
          discard(each / name, "a temporary file", step, context);
        }
      }
    }
    // A new folder gets its owner and mode a moment later, and before anything goes into it.
    for (const auto& each : made) {
      if (files.resolve(each) == each && files.inspect(each).type == FileType::directory &&
          files.list(each).empty()) {
        discard(each, "new, and may lack its owner or mode", step, context);
        step.operations.back() = RemovePath{each, Extent::empty_folder};
      }
    }
  }

  void discard_half(const Effect& environment, Step& step, Context& context) const {
    const ProjectedView files = context.files(step.user);
    const Path& prefix = environment.place;
    if (files.resolve(prefix) != prefix || files.inspect(prefix).type != FileType::directory ||
        (environment.old.exists() && environment.before.empty() && files.list(prefix).empty())) {
      return;
    }
    if (environment.after.empty()) {
      // Whoever has made it anew since, or worked in it, has left a newer file.
      if (!holds_newer_file(prefix, environment.origin->began, files)) {
        discard(prefix, "half removed", step, context);
      }
      return;
    }
    const Effects intended = of(Subject::conda_package);
    const CondaRecords records = read_conda_records(files, prefix);
    const Path history = prefix / "conda-meta/history";
    const bool is_taken_over =
        has_others_entries(files.read(history).value_or("")) ||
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
    if (users_work_in(prefix, m_effects, files, step.user, context.state, unlisted).names.empty()) {
      discard(prefix, "half made", step, context);
      return;
    }
    // It holds the user's work, so what conda began there is finished.
    if (!has_history && !records.empty()) {
      FilePlanner(step, context).want(WriteFile{history, std::string()});
    }
    if (!intended.empty()) {
      finish_conda(intended, std::nullopt, step, context);
    }
  }

  // What a step that changed the series of Python was to do with pip's packages.
  static std::optional<CarryOver> carry_over_in(const Effects& conda, const Effects& pip,
                                                const Step& step, const Context& context) {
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

  static void finish_conda(const Effects& effects, const std::optional<CarryOver>& carry,
                           Step& step, Context& context) {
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

  // pip puts what it replaces aside, under a name with a tilde.
  static bool discard_stashes(const Path& folder, Step& step, Context& context) {
    Strings names = context.files(step.user).list(folder);
    std::erase_if(names, [](const std::string& name) { return !name.starts_with('~'); });
    for (const auto& name : names) {
      discard(folder / name, "what pip had put aside", step, context);
    }
    return !names.empty();
  }

  static void use_sources(const KnownSources& known, const Solution& solution,
                          PipTransaction& transaction) {
    for (const auto& change : solution.changes) {
      if (const auto source = known.find(change.name, change.to)) {
        transaction.sources[change.name] = *source;
      }
    }
  }

  // A package that was being removed is put back whole, as only its own record lists its files.
  static void finish_pip(const Effects& effects, Step& step, Context& context) {
    const ProjectedView files = context.files(step.user);
    const Effect& first = effects.front();
    const SitePackages site(files, pip_transaction_of(first), step.user);
    bool was_begun = false;
    bool has_stash = false;
    for (const auto& folder : site.folders()) {
      const FileState state = files.follow(folder);
      if (state.exists() && state.modified >= first.origin->began) {
        was_begun = true;
        has_stash = discard_stashes(files.resolve(folder), step, context) || has_stash;
      }
    }
    Solution rest;
    for (const auto& effect : effects) {
      const std::string now = site.version_of(effect.name);
      const auto record = site.folder_of(effect.name);
      const auto paths = site.files_of(effect.name);
      // pip's last act is to list its own mark in the record.
      const bool is_whole =
          record && includes(paths, *record / "INSTALLER") && !first_missing(paths, files);
      const bool is_removal = effect.after.empty();
      const bool is_done = is_removal ? (now.empty() ? !has_stash : is_whole)
                                      : (is_whole && now == effect.after) || !was_begun;
      if (is_done || (!now.empty() && !effect.accounts_for(now))) {
        continue;
      }
      if (record && now == effect.after) {
        discard(files.locate(*record), "the record of a half-installed package", step, context);
      }
      rest.changes.push_back(
          change_between(effect, now, is_removal ? effect.before : effect.after));
    }
    if (!rest.changes.empty() && files.follow(first.place).exists()) {
      step.found(Action::change, "pip was stopped in " + context.machine.shown(first.place));
      PipTransaction transaction = pip_transaction_of(first);
      hold_to_hashes(transaction, *first.origin, rest);
      use_sources(KnownSources(context.state, first.place, files), rest, transaction);
      force_packages(step, transaction, rest, context);
    }
  }

  Effects m_effects;
};

}  // namespace

Goals repair_goals(const Effects& unfinished_effects, const Services& services) {
  Goals goals;
  const auto add = [&](std::unique_ptr<Goal> goal, const User& user) {
    goal->outline.id = fmt::format("{}:{}", k_repair, goals.size() + 1);
    goal->outline.kind = k_repair;
    goal->outline.reason = "an earlier run was stopped half-way";
    goal->outline.user = user;
    goals.push_back(std::move(goal));
  };
  for (auto start = unfinished_effects.begin(); start != unfinished_effects.end();) {
    const auto end = std::find_if(start, unfinished_effects.end(),
                                  [&](const Effect& each) { return each.origin != start->origin; });
    auto goal = std::make_unique<StepRepair>(Effects(start, end));
    goal->outline.title = "what is left of " + start->origin->title;
    add(std::move(goal), actor_of(*start->origin, services.machine));
    start = end;
  }
  if (auto goal = dpkg_repair(merged(unfinished_effects), services)) {
    add(std::move(goal), services.machine.self);
  }
  return goals;
}

}  // namespace provision

// Finishes what a killed pip has left.

#include "packages/pip/installer.hpp"
#include "packages/pip/sources.hpp"
#include "packages/pip/undo.hpp"
#include "packages/python/damage.hpp"

namespace provision {

namespace {

// pip puts what it replaces aside, under a name with a tilde.
bool discard_stashes(const Path& folder, Step& step, Context& context) {
  Strings names = context.files(step.user).list(folder);
  std::erase_if(names, [](const std::string& name) { return !name.starts_with('~'); });
  for (const auto& name : names) {
    discard(folder / name, "what pip had put aside", step, context);
  }
  return !names.empty();
}

void use_sources(const KnownSources& known, const Solution& solution, PipTransaction& transaction) {
  for (const auto& change : solution.changes) {
    if (const auto source = known.find(change.name, change.to)) {
      transaction.sources[change.name] = *source;
    }
  }
}

}  // namespace

// A package that was being removed is put back whole, as only its own record lists its files.
void repair_pip_packages(const Effects& effects, Step& step, Context& context) {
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
    rest.changes.push_back(change_between(effect, now, is_removal ? effect.before : effect.after));
  }
  if (!rest.changes.empty() && files.follow(first.place).exists()) {
    PipTransaction transaction = pip_transaction_of(first);
    step.found(Action::change, installer_of(transaction).name() + " was stopped in " +
                                   context.machine.shown(first.place));
    hold_to_hashes(transaction, *first.origin, rest);
    use_sources(KnownSources(context.state, first.place, files), rest, transaction);
    force_packages(step, transaction, rest, context);
  }
}

}  // namespace provision

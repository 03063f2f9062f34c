#include "packages/pip/planner.hpp"

#include <fmt/core.h>

#include <utility>

#include "engine/locked.hpp"
#include "packages/pip/direct_requirements.hpp"
#include "packages/pip/files.hpp"
#include "packages/pip/foresight.hpp"
#include "packages/pip/lock.hpp"
#include "packages/pip/pinned.hpp"
#include "packages/pip/requirement.hpp"
#include "packages/pip/solver.hpp"
#include "packages/pip/sources.hpp"
#include "packages/pip/tied_builds.hpp"
#include "packages/pip/undo.hpp"
#include "packages/pip/user_site.hpp"
#include "packages/python/damage.hpp"
#include "packages/python/environment.hpp"

namespace provision {
namespace {

// Returns "cu126" for .../whl/cu126. It is empty for an index that is not named after a build.
std::string build_tag_of(const std::string& index) {
  Strings folders = split(index, '/');
  std::erase(folders, "");
  const std::string name = folders.empty() ? "" : folders.back();
  return name == "cpu" || (name.starts_with("cu") && parse_number(name.substr(2))) ? name : "";
}

class PipPlanner {
 public:
  PipPlanner(PipTransaction transaction, PipResources& resources, Step& step, Context& context)
      : m_transaction(std::move(transaction)),
        m_offered(installer_of(m_transaction).is_optional()
                      ? std::exchange(m_transaction.installer, {})
                      : nullptr),
        m_resources(resources),
        m_step(step),
        m_context(context),
        m_files(context.files(step.user)),
        m_site(m_files, m_transaction, step.user),
        m_coming_python(coming_python(m_transaction.python, context)) {}

  void plan() {
    m_transaction.requirements = what_applies(m_transaction.requirements, true);
    add_pins_of_others();
    if (!m_transaction.direct.empty()) {
      compare_direct_requirements(m_transaction, python_version(), m_site, m_step, m_context);
    }
    name_packages();
    if (m_transaction.pinned) {
      plan_pinned();
    } else {
      compare_requirements();
      m_transaction.absent ? plan_changes({}) : plan_presence();
    }
    if (std::ranges::any_of(m_step.operations, [](const Operation& operation) {
          return std::holds_alternative<ChangePackages>(operation);
        })) {
      m_context.projection.unknown.push_back(
          {m_files.resolve(m_site.destination().parent()), cause_of(m_step)});
    }
  }

 private:
  // Another recipe, or an earlier edit, may call this Python by another of its names.
  [[nodiscard]] std::set<Path> names_of_python() const {
    const Path python = m_files.locate(m_transaction.python);
    const Path program = m_files.resolve(python);
    std::set<Path> names{python};
    for (const auto& name : Strings{"python", "python3", program.name()}) {
      if (!python.is_windows() && m_files.resolve(python.parent() / name) == program) {
        names.insert(python.parent() / name);
      }
    }
    return names;
  }

  // Nothing records that an extra was asked for, so the recipe names what that brings.
  void name_packages() {
    PackageNames names;
    for (const auto& text : m_transaction.requirements) {
      const PipRequirement requirement = PipRequirement::parse(text);
      names.insert(requirement.name());
      if (!requirement.extras().empty()) {
        const Dependencies dependencies(m_site, m_context.machine.facts);
        std::ranges::set_difference(dependencies.closure_of({text}).installed,
                                    dependencies.closure_of({requirement.name()}).installed,
                                    std::inserter(names, names.end()));
      }
    }
    // Nothing is left over while it is not known what the project needs.
    if (m_transaction.pinned && !m_transaction.pinned->unknown_because.empty()) {
      std::ranges::transform(m_site.versions(), std::inserter(names, names.end()),
                             [](const auto& each) { return each.first; });
    }
    for (const auto& python : names_of_python()) {
      m_context.named.paths.insert(python);
      for (const auto& name : names) {
        m_context.named.add(subjects::k_pip_package, python, name);
      }
    }
  }

  // pip takes 2.10.0+cpu for ==2.10.0, also when the index is that of another build.
  void exclude_other_builds() {
    const std::string tag = build_tag_of(m_transaction.index);
    if (tag.empty() || locked_set(m_step, m_context) != nullptr) {
      return;
    }
    for (const auto& text : m_transaction.requirements) {
      const std::string name = PipRequirement::parse(text).name();
      const std::string version = m_site.version_of(name);
      const std::string label = contains(version, "+") ? split(version, '+').back() : "";
      if (contains(text, "+") || !(label.starts_with("cu") || label == "cpu") ||
          label.starts_with(tag) || !m_site.is_from_an_index(name)) {
        continue;
      }
      // An index may serve a build that its name does not suggest.
      const auto source =
          KnownSources(m_context.state, m_site.python(), m_files).find(name, version);
      if (!source || source->index != storable_address(m_transaction.index)) {
        add_once(m_transaction.constraints, fmt::format("{}!={}", name, version));
      }
    }
  }

  void plan_pinned() {
    const PinnedSet& set = *m_transaction.pinned;
    PipOutcome outcome;
    if (set.unknown_because.empty()) {
      outcome = compare_with_pins(m_transaction, m_site, m_step, m_context);
    } else {
      m_step.found(m_site.versions().empty() ? Action::create : Action::change, set.finding);
      m_step.open_because = set.unknown_because;
    }
    if (!m_step.changes()) {
      return;
    }
    // What this step removes is not left over.
    for (const auto& python : names_of_python()) {
      for (const auto& change : outcome.solution.changes) {
        m_context.named.add(subjects::k_pip_package, python, change.name);
      }
    }
    m_context.require_access(m_step, m_site.destination());
    if (m_context.depth == Depth::solve && !outcome.files.empty()) {
      installer_of(m_transaction)
          .measure(outcome, {m_transaction, m_site, {}, m_step.user, m_context});
    }
    append(m_step.notes, set.notes);
    take_sources(m_transaction, outcome.sources);
    append(m_step.commands, solved_pip_arguments(m_transaction, outcome.solution, m_context.tools));
    show(outcome);
    guard_users_work(m_step, m_context);
    guard_users_venv(outcome.solution, m_site, m_step, m_context);
    project_outcome(outcome, m_site, m_context.projection);
  }

  void plan_presence() {
    exclude_other_builds();
    const Dependencies dependencies(m_site, m_context.machine.facts);
    const auto needed = dependencies.closure_of(m_transaction.requirements);
    compare_dependencies(needed);
    for (const auto& name : needed.installed) {
      if (const std::string why = why_rebuild(m_site, name, m_site.version_of(k_torch), m_context);
          !why.empty()) {
        m_step.found(Action::change, why);
      }
    }
    const auto damages = damages_among(needed.installed, dependencies);
    if (!m_step.changes() && m_transaction.later_pins.empty()) {
      warn_of_others(dependencies);
    }
    plan_changes(damages);
    if (!m_transaction.user_site) {
      plan_for_user_site(m_step, m_context, m_site, needed.installed, m_coming_python);
    }
  }

  [[nodiscard]] std::string python_version() const {
    return m_coming_python.empty() ? version_of_python(m_files, m_transaction.python)
                                   : replace_all(m_coming_python, "t", "");
  }

  // Without its Python, a marker on the version is left to pip.
  [[nodiscard]] Strings what_applies(Strings requirements, bool warns) const {
    std::optional<std::string> python;
    std::erase_if(requirements, [&](const std::string& text) {
      if (!contains(text, ";")) {
        return false;
      }
      if (!python) {
        python = python_version();
      }
      const auto holds =
          marker_holds(PipRequirement::parse(text), m_context.machine.facts, *python);
      if (!holds && !python->empty() && warns) {
        m_context.warnings.push_back("this is left out, as its marker cannot be judged: " + text);
      }
      return !holds.value_or(python->empty());
    });
    return requirements;
  }

  void add_pins_of_others() {
    const Path& python = m_transaction.python;
    for (const auto& [id, other] : m_resources.transactions) {
      // bin/python and bin/python3 are one Python, but a virtual environment is not its base.
      if (includes(m_step.resources, id) || other.absent ||
          m_files.resolve(other.python.parent()) != m_files.resolve(python.parent()) ||
          m_files.resolve(other.python) != m_files.resolve(python) ||
          other.user_site != m_transaction.user_site) {
        continue;
      }
      const bool is_earlier = std::ranges::any_of(
          m_context.earlier, [&id = id](const Step& step) { return includes(step.resources, id); });
      append(is_earlier ? m_transaction.earlier_pins : m_transaction.later_pins,
             what_applies(other.requirements, false));
      append(is_earlier ? m_transaction.constraints : m_transaction.later_pins, other.constraints);
    }
  }

  void compare_requirements() {
    for (const auto& text : m_transaction.requirements) {
      const PipRequirement requirement = PipRequirement::parse(text);
      const std::string version = m_site.version_of(requirement.name());
      if (m_site.meets(requirement) != m_transaction.absent) {
        continue;
      }
      if (m_transaction.absent) {
        m_step.found(Action::remove, requirement.name() + " is installed");
      } else if (version.empty()) {
        m_step.found(Action::create, requirement.name() + " is not installed");
      } else {
        m_step.found(Action::change,
                     fmt::format("{} is {}, which is not {}", requirement.name(), version, text));
      }
    }
  }

  void compare_dependencies(const Dependencies::Closure& needed) {
    for (const auto& text : what_applies(m_transaction.constraints, false)) {
      if (const auto bound = PipRequirement::parse(text);
          needed.installed.contains(bound.name()) && !m_site.meets(bound)) {
        m_step.found(Action::change, fmt::format("{} is {}, which is not {}", bound.name(),
                                                 m_site.version_of(bound.name()), text));
      }
    }
    PackageNames missing;
    for (const auto& unmet : needed.unmet) {
      if (!unmet.installed.empty()) {
        m_step.found(Action::change, unmet.str());
      } else if (missing.insert(unmet.requirement.name()).second) {
        m_step.found(Action::change,
                     fmt::format("the dependency {} is not installed", unmet.requirement.name()));
      }
    }
  }

  // An empty list of files, as a power cut leaves, is a loss only where there was a full one.
  [[nodiscard]] std::optional<Path> lost_file(const std::string& name) const {
    Path record = m_site.folder_of(name).value_or(Path()) / "RECORD";
    if (const FileState state = m_files.inspect(record);
        state.exists() && state.size == 0 &&
        KnownSources(m_context.state, m_site.python(), m_files)
            .find(name, m_site.version_of(name))) {
      return record;
    }
    return lost_file_of(m_site, name, m_context.machine.deep);
  }

  // What an earlier step needs is that step's to repair, from its own index.
  std::vector<Damage> damages_among(const PackageNames& names, const Dependencies& dependencies) {
    const PackageNames of_earlier = dependencies.closure_of(m_transaction.earlier_pins).installed;
    std::vector<Damage> damages;
    for (const auto& name : m_site.is_externally_managed() ? PackageNames{} : names) {
      const auto lost = of_earlier.contains(name) ? std::nullopt : lost_file(name);
      if (lost && m_site.is_from_a_source(name) && !m_transaction.direct.empty()) {
        continue;  // The solver installs it again from its address.
      }
      if (lost && m_site.is_from_an_index(name)) {
        damages.push_back({{name, m_site.version_of(name), m_site.version_of(name)}, *lost});
      } else if (lost && !m_context.projection.unknown_at(m_files.resolve(*lost))) {
        const std::string fact =
            fmt::format("{} has lost files, such as {}", name, m_context.machine.shown(*lost));
        if (m_context.depth == Depth::solve) {
          throw Error(fact,
                      "pip did not take it from an index, so install it again as you did before");
        }
        m_step.found(Action::change, fact);
      }
    }
    return damages;
  }

  void warn_of_others(const Dependencies& dependencies) {
    for (const auto& unmet : dependencies.unmet_outside(
             dependencies.closure_of(all_pins_of(m_transaction)).installed)) {
      // conda and distributions leave out some of what a wheel lists.
      if (!unmet.installed.empty() || m_site.is_from_an_index(unmet.dependant) ||
          m_site.is_from_a_source(unmet.dependant)) {
        add_once(m_context.warnings,
                 fmt::format("outside the recipe's {}, {}", m_step.title, unmet.str()));
      }
    }
  }

  void plan_changes(const std::vector<Damage>& damages) {
    const LockedSet* set = locked_set(m_step, m_context);
    const Solution locked = set != nullptr ? locked_pip_changes(*set, m_site) : Solution{};
    std::optional<PipOutcome> outcome;
    if (m_step.changes() || !locked.changes.empty()) {
      if (m_site.is_externally_managed()) {
        throw Error(
            m_transaction.python.str() + " is managed by its distribution, which keeps pip out",
            "use a conda environment or a virtual environment");
      }
      m_context.require_access(m_step, m_site.destination());
      outcome = set != nullptr ? plan_locked(*set, locked) : plan_solving();
    }
    add_reinstall(m_step, m_context, set != nullptr ? m_transaction : repairing(damages), damages,
                  m_site.destination());
    guard_users_work(m_step, m_context);
    if (outcome) {
      project_outcome(*outcome, m_site, m_context.projection);
    }
  }

  PipTransaction repairing(const std::vector<Damage>& damages) {
    const auto changed = m_step.packages();
    Solution damaged;
    for (const auto& damage : damages) {
      if (std::ranges::count(changed, damage.package.name, &PackageChange::name) == 0) {
        damaged.changes.push_back(damage.package);
      }
    }
    PipTransaction transaction = m_transaction;
    if (!damaged.changes.empty() && m_context.depth == Depth::solve) {
      find_installed_builds(transaction, damaged, m_step, m_context);
    }
    return transaction;
  }

  PipOutcome plan_locked(const LockedSet& set, const Solution& solution) {
    const auto packages = packages_in(set, solution);
    add_locked(m_step, packages, solution, m_context);
    PipOutcome outcome =
        locked_pip_outcome(set, m_transaction, m_site, m_step.user, m_context.machine.facts);
    Solution removals = outcome.solution;
    std::erase_if(removals.changes, [](const PackageChange& each) { return !each.removes(); });
    append(m_step.commands, solved_pip_arguments(m_transaction, removals, m_context.tools));
    append(m_step.commands, locked_pip_arguments(m_transaction, packages, k_locked_folder));
    show(outcome);
    return outcome;
  }

  PipOutcome plan_solving() {
    const bool exists = m_files.follow(m_transaction.python).exists();
    const Projection& projection = m_context.projection;
    m_step.open_because = m_context.depth == Depth::solve
                              ? projection.doubt_at(m_files.resolve(m_site.destination()))
                              : installer_of(m_transaction).name() + " was not asked";
    if (!exists && m_step.is_exact() && projection.doubt_at(m_transaction.python).empty()) {
      throw Error(
          fmt::format("there is no Python at {}", m_context.machine.shown(m_transaction.python)),
          "check the path, or add python to the environment's packages");
    }
    std::optional<PipOutcome> outcome;
    if (m_context.depth == Depth::solve) {
      outcome = exists || !m_coming_python.empty() ? solve_with_offered() : std::nullopt;
      outcome = !outcome && (exists || needs_trial()) ? solve() : outcome;
    }
    if (!outcome && m_step.is_exact()) {
      m_step.open_because =
          exists ? "its pip is too old to tell what it would do" : "its Python does not exist yet";
    }
    if (outcome && m_step.is_exact()) {
      take_sources(m_transaction, outcome->sources);
      append(m_step.commands,
             solved_pip_arguments(m_transaction, outcome->solution, m_context.tools));
    } else {
      m_step.commands.push_back(pip_arguments(m_transaction, nullptr, m_context.tools));
    }
    const PipOutcome shown = outcome.value_or(PipOutcome{});
    show(shown);
    return shown;
  }

  // It takes two pins to clash.
  [[nodiscard]] bool needs_trial() const {
    return !m_coming_python.empty() && !m_transaction.absent &&
           !m_transaction.python.is_windows() &&
           all_pins_of(m_transaction).size() + m_transaction.constraints.size() +
                   m_transaction.direct.size() >
               1;
  }

  Foresight foresee(const PipTransaction& transaction, bool with_trial) {
    const Path& python = transaction.python;
    Foresight foresight{installer_of(transaction).stand_in(python, m_step.user, m_context),
                        coming_conda_packages(python, m_context),
                        !m_context.projection.command.empty()};
    if (with_trial) {
      Path& trial = m_resources.trial_pythons[{python, m_coming_python}];
      if (trial.is_root()) {
        trial = make_trial_python(python, m_step.user, m_context);
      }
      foresight.python = trial;
    }
    return foresight;
  }

  // Whatever the offered installer cannot do is left to pip, which then has the last word.
  std::optional<PipOutcome> solve_with_offered() {
    if (!m_offered || m_transaction.absent) {
      return std::nullopt;
    }
    PipTransaction offered = m_transaction;
    offered.installer = m_offered;
    try {
      const Foresight none;
      m_offered->require_suited({offered, m_site, none, m_step.user, m_context}, python_version());
      auto outcome = ask_pip(offered, m_site, m_step.user, m_context, Sizes::asked,
                             foresee(offered, !m_coming_python.empty()));
      m_transaction.installer = m_offered;
      return outcome;
    } catch (const Error& error) {
      m_context.events(Trace{std::string("pip does this step: ") + error.what()});
      return std::nullopt;
    }
  }

  std::optional<PipOutcome> solve() {
    try {
      return ask_pip(m_transaction, m_site, m_step.user, m_context, Sizes::asked,
                     foresee(m_transaction, needs_trial()));
    } catch (const PinClash&) {
      throw;
    } catch (const Error& error) {
      if (m_step.is_exact()) {
        throw;
      }
      m_step.notes.push_back(std::string("as things stand, ") + error.what());
      return std::nullopt;
    }
  }

  void show(const PipOutcome& outcome) {
    append(m_step.notes, notes_on_sources(outcome.sources, m_site, outcome.solution));
    for (const auto& unmet : outcome.broken) {
      if (m_site.is_from_conda(unmet.dependant)) {
        throw Error("this would break a package of conda's: " + unmet.str(),
                    "change the pin, or ask conda_env for that version");
      }
      m_step.destructive = true;
      m_step.notes.push_back("breaks a package that the recipe does not ask for: " + unmet.str());
      add_once(m_transaction.breaks, unmet.dependant);
    }
    add_packages(m_step, {m_transaction, outcome.solution});
  }

  PipTransaction m_transaction;
  std::shared_ptr<const WheelInstaller> m_offered;  // It does the step in pip's place, if it can.
  PipResources& m_resources;
  Step& m_step;
  Context& m_context;
  ProjectedView m_files;
  SitePackages m_site;
  std::string m_coming_python;
};

}  // namespace

void plan_pip_step(const PipTransaction& transaction, PipResources& resources, Step& step,
                   Context& context) {
  PipPlanner(transaction, resources, step, context).plan();
}

}  // namespace provision

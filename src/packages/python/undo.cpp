// Takes back changes to the packages of a conda environment or a Python.

#include <fmt/core.h>

#include "packages/conda/channels.hpp"
#include "packages/conda/damage.hpp"
#include "packages/conda/python.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/conda/carry_over.hpp"
#include "packages/pip/sources.hpp"
#include "packages/pip/users_files.hpp"
#include "packages/python/kept_packages.hpp"

namespace provision {
namespace {

bool is_pip_in(const Effect& effect, const Path& prefix) {
  return effect.subject == Effect::Subject::pip_package && effect.place == python_of(prefix) &&
         effect.origin->means_of("user").empty();
}

class PackagesReversal : public Goal {
 public:
  PackagesReversal(Effects effects, Manner manner)
      : m_effects(std::move(effects)), m_manner(manner) {}

 protected:
  [[nodiscard]] const Effects& effects() const { return m_effects; }
  [[nodiscard]] Manner manner() const { return m_manner; }
  [[nodiscard]] const Effect& effect_on(const std::string& name) const {
    return *std::ranges::find(m_effects, name, &Effect::name);
  }

  // Returns the packages that someone has given another version since.
  Strings describe(const WayBack& way, const Inventory& now, Step& step, Context& context) const {
    Strings replaced;
    for (const auto& change : way.solution.changes) {
      const Effect& effect = effect_on(change.name);
      const std::string state = state_in(now, effect.name);
      step.found(effect.before.empty() ? Action::remove : Action::change,
                 fmt::format("{} is {}{}", effect.name, state.empty() ? "not installed" : state,
                             effect.before.empty() ? "" : ", and was " + effect.before));
      if (!state.empty() && !effect.accounts_for(state)) {
        note_later_change(step, effect.name);
        replaced.push_back(effect.name);
      }
    }
    for (const auto& [name, dependant] : m_manner == Manner::undo ? way.kept : WayBack{}.kept) {
      add_once(context.warnings,
               fmt::format("{} stays as it is, since {} needs that", name, dependant));
    }
    return replaced;
  }

 private:
  Effects m_effects;
  Manner m_manner;
};

class CondaReversal final : public PackagesReversal {
 public:
  CondaReversal(Effects effects, Manner manner, Effects of_pip)
      : PackagesReversal(std::move(effects), manner), m_of_pip(std::move(of_pip)) {}

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    const Path& prefix = effects().front().place;
    if (!files.follow(prefix).exists()) {
      return;
    }
    step.title = "conda packages in " + context.machine.shown(prefix);
    CondaTransaction transaction = conda_transaction_of(effects().front());
    const Solution pip = pip_way_back(m_of_pip, manner(), files, step.user, context).solution;
    const WayBack way = conda_way_back(effects(), pip, manner(), files, step.user, context);
    const Strings replaced = describe(way, inventory_of(transaction, files), step, context);
    if (!step.changes()) {
      return;
    }
    if (context.depth == Depth::solve) {
      require_unfrozen(files, prefix, context.machine);
      find_channels(transaction, way.solution, step, context);
      back_up_edits(transaction, way.solution, replaced, step, context);
    }
    LaterPip later;
    for (const auto& change : pip.changes) {
      // A version that the user has put there is carried over, so that pip's step sees it.
      if (std::ranges::find(m_of_pip, change.name, &Effect::name)->accounts_for(change.from)) {
        later.changed.insert(change.name);
      }
    }
    add_carry_over(step, context, transaction, way.solution, later);
    force_packages(step, transaction, way.solution, context);
  }

 private:
  // A former channel is asked only if need be, as it may be a mirror that has closed.
  void find_channels(CondaTransaction& transaction, const Solution& solution, const Step& step,
                     const Context& context) const {
    CondaTransaction wider = transaction;
    for (const auto& change : solution.changes) {
      if (const std::string& channel = effect_on(change.name).detail; !channel.empty()) {
        add_once(wider.channels, channel);
      }
    }
    try {
      require_conda_packages(transaction, solution, step.user, context);
    } catch (const Error&) {
      if (wider.channels == transaction.channels || host::interrupted()) {
        throw;
      }
      require_conda_packages(wider, solution, step.user, context);
      transaction = wider;
    }
  }

  static void back_up_edits(CondaTransaction& transaction, const Solution& solution,
                            const Strings& replaced, Step& step, const Context& context) {
    const ProjectedView files = context.files(step.user);
    const CondaRecords records = read_conda_records(files, transaction.prefix);
    Strings names;
    for (const auto& change : solution.changes) {
      if (!includes(replaced, change.name)) {
        names.push_back(change.name);
        continue;
      }
      for (const auto& file : conda_files(files, records.at(change.name))) {
        transaction.backed_up.push_back(transaction.prefix / file);
      }
    }
    for (const auto& path : edited_conda_files(names, transaction.prefix, files, step.user)) {
      note_later_change(step, context.machine.shown(path));
      transaction.backed_up.push_back(path);
    }
  }

  Effects m_of_pip;
};

class PipReversal final : public PackagesReversal {
 public:
  using PackagesReversal::PackagesReversal;

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    PipTransaction transaction = pip_transaction_of(effects().front());
    if (!files.follow(transaction.python).exists()) {
      return;
    }
    const Path prefix = prefix_of(transaction.python);
    step.title = "pip packages in " + context.machine.shown(prefix);
    const SitePackages site(files, transaction, step.user);
    WayBack way = pip_way_back(effects(), manner(), files, step.user, context);
    if (way.is_new_venv) {
      add_once(context.warnings,
               context.machine.shown(prefix) +
                   " has been made anew since, so what provision did not install there stays");
    }
    const auto coming = coming_python(prefix, step, context);
    // An earlier step may bring back the files of a package that was lost with its Python.
    std::erase_if(way.solution.changes, [&](const PackageChange& change) {
      return coming && change.from.empty() &&
             site_of(*coming, prefix, files, step.user).version_of(change.name) == change.to;
    });
    const Strings replaced = describe(way, site.versions(), step, context);
    if (!step.changes()) {
      return;
    }
    const Solution of_conda = hand_to_conda(way.solution, prefix, files);
    if (context.depth == Depth::solve) {
      const auto former_needs = find_sources(transaction, way.solution, coming, step, context);
      if (!coming) {
        note_unmet_needs(former_needs, way.solution, site, step, context.machine.facts);
      }
      back_up_edits(transaction, way.solution, replaced, site, step, context);
    }
    force_packages(step, transaction, way.solution, context);
    if (!of_conda.changes.empty()) {
      bring_back_condas(of_conda, prefix, step, context);
    }
  }

 private:
  // The Python of another series that an earlier step brings back.
  static std::optional<PythonBuild> coming_python(const Path& prefix, const Step& step,
                                                  const Context& context) {
    const auto now = python_in(read_conda_records(context.machine.files(step.user), prefix));
    const auto then = python_in(read_conda_records(context.files(step.user), prefix));
    return now && then && series_of(*now) != series_of(*then) ? then : std::nullopt;
  }

  // Where pip's package took the place of conda's, pip only removes its own.
  static Solution hand_to_conda(Solution& solution, const Path& prefix,
                                const host::FileView& files) {
    Solution of_conda;
    for (const auto& [name, record] : read_conda_records(files, prefix)) {
      for (auto& change : solution.changes) {
        if (change.to == record.version && !change.from.empty() &&
            python_project_of(files, record) == change.name) {
          of_conda.changes.push_back({name, record.version, record.version, record.build});
          change = {change.name, change.from};
        }
      }
    }
    return of_conda;
  }

  static void bring_back_condas(const Solution& solution, const Path& prefix, Step& step,
                                Context& context) {
    const auto tool = installed_conda_tool(step.user, context.machine);
    if (!tool) {
      throw Error("there is no conda to bring back its " + solution.changes.front().name,
                  "install conda, mamba or micromamba");
    }
    const ProjectedView files = context.files(step.user);
    const CondaRecords records = read_conda_records(files, prefix);
    CondaTransaction transaction{*tool, prefix};
    // Its dependencies' channels count too, since conda solves even when it installs one package.
    std::set<std::string> channels;
    for (const auto& change : solution.changes) {
      for (const auto& name : needed_conda_packages(files, records, {change.name}).installed) {
        channels.insert(former_channel(files, records.at(name), context.tools));
      }
    }
    channels.erase("");
    transaction.channels =
        channels.empty() ? Strings{"conda-forge"} : Strings{channels.begin(), channels.end()};
    if (context.depth == Depth::solve) {
      require_unfrozen(files, prefix, context.machine);
      require_conda_packages(transaction, solution, step.user, context);
    }
    force_packages(step, transaction, solution, context);
  }

  // What provision did not install is looked for where the step looked, and then where pip does.
  // Returns what the former versions depend on.
  std::map<std::string, Strings> find_sources(PipTransaction& transaction, const Solution& solution,
                                              const std::optional<PythonBuild>& python, Step& step,
                                              const Context& context) const {
    const KnownSources known(context.state, transaction.python, context.files(step.user));
    Solution unknown;
    Solution rest;
    for (const auto& change : solution.changes) {
      const Strings direct = split_lines(effect_on(change.name).detail);
      const auto source = direct.empty() ? known.find(change.name, change.to)
                                         : std::optional(PipSource{.direct = direct});
      if (source) {
        transaction.sources[change.name] = *source;
      }
      (source ? rest : unknown).changes.push_back(change);
    }
    std::map<std::string, Strings> former_needs;
    const auto attempt = [&](const PipBatch& group) {
      context.events(Notice{"looking for the former versions"});
      return try_batch(group, python, step.user, context, &former_needs);
    };
    for (const auto& group : batches_of(transaction, unknown)) {
      const auto& changes = group.solution.changes;
      for (const auto& change : attempt(group).ok() ? Solution{}.changes : changes) {
        if (changes.size() == 1 || !attempt(batches_of(transaction, {{change}}).front()).ok()) {
          transaction.sources[change.name] = {};
          rest.changes.push_back(change);
        }
      }
    }
    for (const auto& group : batches_of(transaction, rest)) {
      if (const CommandResult result = attempt(group); !result.ok()) {
        throw failure_of(
            fmt::format("{} cannot be brought back: pip",
                        join(group.transaction.requirements, ", ")),
            result,
            "see that the index or folder that it came from can be reached; if its address "
            "has a secret, give that as for apply, or give the address with --mirror");
      }
    }
    find_former_builds(transaction, unknown, known, python, step, context);
    return former_needs;
  }

  // Two indexes may have different builds under one version, as PyPI and PyTorch's have had.
  static void find_former_builds(PipTransaction& transaction, const Solution& unknown,
                                 const KnownSources& known,
                                 const std::optional<PythonBuild>& python, Step& step,
                                 const Context& context) {
    const Solution wrong = other_builds(transaction, unknown, known, python, step.user, context);
    for (const auto& change : wrong.changes) {
      PipTransaction usual = transaction;
      usual.sources[change.name] = {};
      if (other_builds(usual, {{change}}, known, python, step.user, context).changes.empty()) {
        transaction = usual;
        continue;
      }
      step.destructive = true;
      step.notes.push_back(
          fmt::format("{} {} would come back as another build than the one that you had; to keep "
                      "yours, install it again as you did before, and then undo",
                      change.name, change.to));
    }
  }

  static void back_up_edits(PipTransaction& transaction, const Solution& solution,
                            const Strings& replaced, const SitePackages& site, Step& step,
                            const Context& context) {
    const KnownSources known(context.state, transaction.python, site.files());
    for (const auto& change : solution.changes) {
      const bool is_replaced = includes(replaced, change.name);
      const auto paths = is_replaced ? present_files_of(site, change.name)
                                     : users_files_of(site, change.name, known);
      if (!paths.empty() && !is_replaced) {
        note_later_change(step, change.name);
      }
      append(transaction.backed_up, paths);
    }
  }
};

void add_forced(Step& step, ChangePackages change, const Path& folder, Context& context) {
  std::ranges::sort(change.shown.changes, {}, &PackageChange::name);
  const bool sizes_known =
      step.sizes_known && std::ranges::all_of(change.shown.changes, &PackageChange::removes);
  context.require_access(step, folder);
  if (step.packages().empty()) {
    step.open_because = context.projection.doubt_at(folder);
  }
  add_packages(step, std::move(change));
  step.sizes_known = sizes_known;
  context.projection.unknown.push_back({folder, cause_of(step)});
}

}  // namespace

void force_packages(Step& step, const CondaTransaction& transaction, Solution solution,
                    Context& context) {
  append(step.commands, forcing_conda_arguments(transaction, solution, context.tools));
  add_forced(step, {transaction, std::move(solution), true}, transaction.prefix, context);
}

void force_packages(Step& step, const PipTransaction& transaction, Solution solution,
                    Context& context) {
  Solution removals = solution;
  std::erase_if(removals.changes, [](const PackageChange& change) { return !change.removes(); });
  append(step.commands, forcing_pip_arguments(transaction, removals, context.tools));
  for (const auto& batch : batches_of(transaction, solution)) {
    step.commands.push_back(batch_arguments(batch, "install", context.tools));
    step.commands.back().emplace_back("--force-reinstall");
  }
  const ProjectedView files = context.files(step.user);
  add_forced(step, {transaction, std::move(solution), true},
             files.resolve(SitePackages(files, transaction, step.user).destination()), context);
}

std::unique_ptr<Goal> python_reversal(Effects effects, Manner manner, const Effects& all) {
  if (effects.front().subject == Effect::Subject::pip_package) {
    return std::make_unique<PipReversal>(std::move(effects), manner);
  }
  Effects of_pip;
  std::ranges::copy_if(all, std::back_inserter(of_pip),
                       [&](const Effect& each) { return is_pip_in(each, effects.front().place); });
  return std::make_unique<CondaReversal>(std::move(effects), manner, std::move(of_pip));
}

void put_pythons_first(std::vector<Effects>& sets) {
  for (auto set = sets.begin(); set != sets.end(); ++set) {
    if (std::ranges::any_of(*set, changes_series)) {
      const auto pip = std::find_if(sets.begin(), set, [&](const Effects& each) {
        return is_pip_in(each.front(), set->front().place);
      });
      // pip's set moves, so that what lay between the two still comes before conda's.
      if (pip != set) {
        std::rotate(pip, pip + 1, set + 1);
      }
    }
  }
}

}  // namespace provision

#include "packages/conda/undo.hpp"

#include "engine/ledger/ownership.hpp"
#include "engine/subject.hpp"
#include "packages/conda/carry_over.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/survey.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/files.hpp"
#include "packages/pip/sources.hpp"
#include "packages/python/environment.hpp"
#include "packages/python/kept_packages.hpp"

namespace provision {

namespace {

bool is_pip_in(const Effect& effect, const Path& prefix) {
  return effect.subject == subjects::k_pip_package && effect.place == python_of(prefix) &&
         effect.origin->noted("user").empty();
}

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
  // A former channel is asked only if necessary, as it may be a mirror that has closed.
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
      if (wider.channels == transaction.channels) {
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

// Puts an environment's former Python before the pip packages that were built for it.
void put_pythons_first(std::vector<Effects>& sets) {
  for (auto set = sets.begin(); set != sets.end(); ++set) {
    if (std::ranges::any_of(*set, changes_series)) {
      const auto pip = std::find_if(sets.begin(), set, [&](const Effects& each) {
        return is_pip_in(each.front(), set->front().place);
      });
      // pip's set is the one that moves, so that the sets between still come before conda's.
      if (pip != set) {
        std::rotate(pip, pip + 1, set + 1);
      }
    }
  }
}

class CondaEnvironmentSubject final : public Subject {
 public:
  CondaEnvironmentSubject() : Subject("conda_env", {.is_environment = true}) {}

  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return wanted.has_place(effect.place);
  }
  [[nodiscard]] bool exists_at(const Path& folder, const host::FileView& files) const override {
    return is_conda_environment(files, folder);
  }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& /*context*/) const override {
    const Effect& environment = *std::ranges::find(group, this, &Effect::subject);
    return environment.before.empty() ? environment_reversal(environment, group) : nullptr;
  }
  void repair(const Effects& effects, Step& step, Context& context) const override {
    repair_conda_environment(effects, step, context);
  }
};

class CondaPackageSubject final : public Subject {
 public:
  CondaPackageSubject() : Subject("conda_package", {.is_package = true}) {}

  [[nodiscard]] std::string undo_group(const Effect& effect) const override {
    return Effect::key_of(this, effect.place, "");
  }
  void reorder(std::vector<Effects>& groups, const Reversal& /*reversal*/) const override {
    put_pythons_first(groups);
  }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const override {
    Effects of_pip;
    std::ranges::copy_if(context.reversal.effects, std::back_inserter(of_pip),
                         [&](const Effect& each) { return is_pip_in(each, group.front().place); });
    return std::make_unique<CondaReversal>(group, context.reversal.manner, std::move(of_pip));
  }
  void repair(const Effects& effects, Step& step, Context& context) const override {
    repair_conda_packages(effects, step, context);
  }
};

const CondaEnvironmentSubject k_conda_env_subject;
const CondaPackageSubject k_conda_package_subject;

}  // namespace

const Subject* const subjects::k_conda_env = &k_conda_env_subject;
const Subject* const subjects::k_conda_package = &k_conda_package_subject;

UndoData undo_data_of(const CondaTransaction& transaction) {
  Strings channels;
  std::ranges::transform(transaction.channels, std::back_inserter(channels), storable_address);
  return {{"tool", {transaction.tool.program.str()}},
          {"root", {transaction.tool.root.str()}},
          {"mamba", transaction.tool.is_mamba ? Strings{Effect::k_on} : Strings{}},
          {"channels", channels},
          {"cuda", {transaction.cuda}}};
}

CondaTransaction conda_transaction_of(const Effect& effect) {
  const Origin& origin = *effect.origin;
  const auto one = [&](const char* name) { return join(origin.noted(name), ""); };
  return {{Path(one("tool")), Path(one("root")), !one("mamba").empty()},
          effect.place,
          origin.noted("channels"),
          {},
          one("cuda")};
}

Inventory inventory_of(const CondaTransaction& transaction, const host::FileView& files) {
  Inventory inventory;
  for (const auto& [name, record] : read_conda_records(files, transaction.prefix)) {
    inventory[name] = record.state();
  }
  return inventory;
}

void force_packages(Step& step, const CondaTransaction& transaction, Solution solution,
                    Context& context) {
  append(step.commands, forcing_conda_arguments(transaction, solution, context.tools));
  add_forced(step, {transaction, std::move(solution), true}, transaction.prefix, context);
}

PythonBuild python_in_state(const std::string& state) {
  return python_build(state.substr(0, state.find(' ')), state.substr(state.find(' ') + 1));
}

bool changes_series(const Effect& effect) {
  return effect.subject == subjects::k_conda_package && effect.name == "python" &&
         !effect.before.empty() && !effect.after.empty() &&
         series_of(python_in_state(effect.before)) != series_of(python_in_state(effect.after));
}

// This goal removes a conda environment that provision made.

namespace {

class EnvironmentGoal final : public Goal {
 public:
  EnvironmentGoal(Effect environment, Effects inside)
      : m_environment(std::move(environment)), m_inside(std::move(inside)) {}

  void plan(Step& step, Context& context) const override {
    const Path& prefix = m_environment.place;
    const ProjectedView files = context.files(step.user);
    if (files.resolve(prefix) != prefix || !is_conda_environment(files, prefix)) {
      return;
    }
    remove_environment(m_environment, step, context, [&] {
      return users_work_in(prefix, m_inside, context.machine.files(step.user), step.user,
                           context.state);
    });
  }

 private:
  Effect m_environment;
  Effects m_inside;
};

}  // namespace

std::unique_ptr<Goal> environment_reversal(Effect environment, Effects inside) {
  return std::make_unique<EnvironmentGoal>(std::move(environment), std::move(inside));
}

}  // namespace provision

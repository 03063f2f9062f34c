// Takes back changes to the packages of a conda environment or a Python.

#include <fmt/core.h>

#include "base/redact.hpp"
#include "base/version.hpp"
#include "resources/conda/conda_records.hpp"
#include "resources/conda/conda_solver.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/pip/pip_solver.hpp"
#include "resources/revert/parts.hpp"

namespace provision::resources {
namespace {

constexpr const char* k_hashes_of = "hashes of ";

// A step that is finished after a kill is held to the hashes that it had. Former versions have
// none.
void hold_to_hashes(PipTransaction& transaction, const Origin& origin, const Solution& solution) {
  for (const auto& change : solution.changes) {
    if (const Strings hashes = origin.means_of(k_hashes_of + change.name); !hashes.empty()) {
      transaction.requirements.push_back(change.name + "==" + change.to);
      transaction.hashes[change.name] = hashes;
    }
  }
}

bool is_conda(const Effect& effect) {
  return effect.subject != Effect::Subject::pip_package;
}

// The journal holds no credentials. A netrc can give them again.
std::string without_secrets(const std::string& address) {
  return redact(without_login(address));
}

using Needs = std::function<Strings(const std::string& name)>;

std::set<std::string> closure(Strings names, const Needs& needs) {
  std::set<std::string> found;
  while (!names.empty()) {
    const std::string name = names.back();
    names.pop_back();
    if (found.insert(name).second) {
      append(names, needs(name));
    }
  }
  return found;
}

class PythonGoal final : public Goal {
 public:
  PythonGoal(Effects effects, Manner manner) : m_effects(std::move(effects)), m_manner(manner) {}

  void plan(Step& step, Context& context) const override {
    const Effect& first = m_effects.front();
    const ProjectedView files = context.files(step.user);
    if (!files.follow(first.place).exists()) {
      return;
    }
    step.title =
        fmt::format("{} packages in {}", is_conda(first) ? "conda" : "pip",
                    context.machine.shown(is_conda(first) ? first.place : prefix_of(first.place)));
    const Inventory now = is_conda(first)
                              ? inventory_of(conda_transaction_of(first), files)
                              : inventory_of(pip_transaction_of(first), files, step.user);
    const auto needed =
        m_manner == Manner::undo ? std::set<std::string>{} : needed_ones(now, files, step.user);
    Solution solution;
    for (const auto& effect : m_effects) {
      const std::string state = state_in(now, effect.name);
      if (state == effect.before || !may_differ(effect) || needed.contains(effect.name)) {
        continue;
      }
      solution.changes.push_back(change_between(effect, state, effect.before));
      step.found(effect.before.empty() ? Action::remove : Action::change,
                 fmt::format("{} is {}{}", effect.name, state.empty() ? "not installed" : state,
                             effect.before.empty() ? "" : ", and was " + effect.before));
      if (m_manner == Manner::undo && !state.empty() && !effect.accounts_for(state)) {
        note_later_change(step, effect.name);
      }
    }
    if (step.changes()) {
      force_packages(step, first, solution, context);
    }
  }

 private:
  [[nodiscard]] Strings others_in(const Inventory& now) const {
    Strings names;
    for (const auto& entry : now) {
      if (std::ranges::count(m_effects, entry.first, &Effect::name) == 0) {
        names.push_back(entry.first);
      }
    }
    return names;
  }

  [[nodiscard]] std::set<std::string> needed_ones(const Inventory& now, const host::FileView& files,
                                                  const User& user) const {
    const Effect& first = m_effects.front();
    Strings staying = others_in(now);
    const SitePackages site(
        files, is_conda(first) ? PipTransaction{python_of(first.place)} : pip_transaction_of(first),
        user);
    const auto by_conda = site.installed_by_conda();
    if (is_conda(first)) {
      for (const auto& entry : site.versions()) {
        if (!by_conda.contains(entry.first)) {
          append(staying, site.dependencies_of(entry.first, false));
          append(staying, {"python", "pip"});
        }
      }
      const CondaRecords records = read_conda_records(files, first.place);
      return closure(staying, [&](const std::string& name) {
        return records.contains(name) ? conda_dependencies(files, records.at(name)) : Strings{};
      });
    }
    for (const auto& entry : by_conda) {
      staying.push_back(entry.first);
    }
    // Which extras were asked for is not on record, so any of them keeps a mere dependency.
    const auto is_asked_for = [&](const std::string& name) {
      return std::ranges::any_of(
          m_effects, [&](const Effect& effect) { return effect.asked_for && effect.name == name; });
    };
    return closure(staying, [&](const std::string& name) {
      Strings names = site.dependencies_of(name, true);
      std::erase_if(names, is_asked_for);
      append(names, site.dependencies_of(name, false));
      return names;
    });
  }

  Effects m_effects;
  Manner m_manner;
};

}  // namespace

CondaTransaction conda_transaction_of(const Effect& effect) {
  const Origin& origin = *effect.origin;
  const auto one = [&](const char* name) { return join(origin.means_of(name), ""); };
  return {{Path(one("tool")), Path(one("root")), !one("mamba").empty()},
          effect.place,
          origin.means_of("channels"),
          {},
          one("cuda")};
}

PipTransaction pip_transaction_of(const Effect& effect) {
  return {effect.place,
          {},
          join(effect.origin->means_of("index"), ""),
          !effect.origin->means_of("user").empty(),
          false,
          effect.origin->means_of("extra_indexes"),
          effect.origin->means_of("find_links"),
          {},
          effect.origin->means_of("options")};
}

std::map<std::string, Strings> means_of(const CondaTransaction& transaction) {
  Strings channels;
  std::ranges::transform(transaction.channels, std::back_inserter(channels), without_secrets);
  return {{"tool", {transaction.tool.program.str()}},
          {"root", {transaction.tool.root.str()}},
          {"mamba", transaction.tool.is_mamba ? Strings{Effect::k_on} : Strings{}},
          {"channels", channels},
          {"cuda", {transaction.cuda}}};
}

std::map<std::string, Strings> means_of(const PipTransaction& transaction) {
  std::map<std::string, Strings> means{
      {"index", {without_secrets(transaction.index)}},
      {"user", transaction.user_site ? Strings{Effect::k_on} : Strings{}},
      {"options", transaction.options}};
  for (const auto& [name, hashes] : transaction.hashes) {
    means[k_hashes_of + name] = hashes;
  }
  for (const auto& index : transaction.extra_indexes) {
    means["extra_indexes"].push_back(without_secrets(index));
  }
  for (const auto& place : transaction.find_links) {
    means["find_links"].push_back(without_secrets(place));
  }
  return means;
}

Inventory inventory_of(const CondaTransaction& transaction, const host::FileView& files) {
  Inventory inventory;
  for (const auto& [name, record] : read_conda_records(files, transaction.prefix)) {
    inventory[name] = record.state();
  }
  return inventory;
}

Inventory inventory_of(const PipTransaction& transaction, const host::FileView& files,
                       const User& user) {
  return SitePackages(files, transaction, user).versions();
}

std::string state_in(const Inventory& inventory, const std::string& name) {
  const auto found = inventory.find(name);
  return found == inventory.end() ? "" : found->second;
}

PackageChange change_between(const Effect& effect, const std::string& from, const std::string& to) {
  const auto version_in = [](const std::string& state) { return state.substr(0, state.find(' ')); };
  PackageChange change{effect.name, version_in(from), version_in(to),
                       std::string(trim(to.substr(version_in(to).size())))};
  change.lowers =
      is_downgrade(is_conda(effect) ? Scheme::conda : Scheme::pep440, change.from, change.to);
  return change;
}

void force_packages(Step& step, const Effect& effect, Solution solution, Context& context,
                    bool goes_on) {
  std::ranges::sort(solution.changes, {}, &PackageChange::name);
  ChangePackages change{.shown = solution, .forced = true};
  Path folder = effect.place;
  if (is_conda(effect)) {
    const CondaTransaction transaction = conda_transaction_of(effect);
    append(step.commands, forcing_conda_arguments(transaction, solution, context.bench));
    change.transaction = transaction;
  } else {
    PipTransaction transaction = pip_transaction_of(effect);
    if (goes_on) {
      hold_to_hashes(transaction, *effect.origin, solution);
    }
    const ProjectedView files = context.files(step.user);
    folder = files.resolve(SitePackages(files, transaction, step.user).destination());
    append(step.commands, forcing_pip_arguments(transaction, solution, context.bench));
    change.transaction = transaction;
  }
  context.require_access(step, folder);
  step.open_because = context.projection.doubt_at(folder);
  add_packages(step, change);
  step.sizes_known = std::ranges::all_of(solution.changes, &PackageChange::removes);
  context.projection.unknown.push_back({folder, cause_of(step)});
}

std::unique_ptr<Goal> python_reversal(Effects effects, Manner manner) {
  return std::make_unique<PythonGoal>(std::move(effects), manner);
}

}  // namespace provision::resources

// This goal takes back changes to the system's packages.

#include "packages/system/undo.hpp"

#include "engine/ledger/ownership.hpp"
#include "engine/subject.hpp"
#include "packages/system/driver_swap.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/system/undo_trials.hpp"

namespace provision {
namespace {

class PackagesGoal final : public Goal {
 public:
  PackagesGoal(PackageTransaction transaction, Strings left, Projection sources,
               const Machine& machine)
      : m_goal(system_manager(machine.facts).package_goal(std::move(transaction))),
        m_left(std::move(left)),
        m_sources(std::move(sources)) {
    outline.user = m_goal->outline.user = machine.self;
  }

  void plan(Step& step, Context& context) const override {
    // A step that restores a file plans only its hash, but the solver needs its content.
    for (const auto& [path, former] : m_sources.files) {
      if (const auto planned = context.projection.files.find(path);
          planned != context.projection.files.end() && planned->second.hash == former.hash) {
        planned->second.content = former.content;
      }
    }
    m_goal->plan(step, context);
    append(context.warnings, m_left);
  }

 private:
  std::unique_ptr<Goal> m_goal;
  Strings m_left;  // These say which packages stay as they are, and why.
  Projection m_sources;
};

bool was_added(const PackageHistory& history) {
  return history.version != nullptr && history.version->before.empty();
}

// Asks for the former marks, and for no change of version.
PackageRequest former_marks(const std::string& name, const PackageHistory& history,
                            const InstalledPackage& now, Manner manner) {
  const bool restores_mark = history.automatic != nullptr && manner == Manner::undo;
  return {.name = name,
          .hold = history.hold != nullptr ? !history.hold->before.empty() : now.held,
          .only_upgrade = true,
          .automatic = restores_mark ? !history.automatic->before.empty() : now.automatic};
}

// Returns the added packages that must stay. One that a recipe asked for stays only if a wanted
// package needs it. A mere dependency stays if any remaining package does.
std::set<std::string> needed_ones(const std::map<std::string, PackageHistory>& histories,
                                  const Strings& wanted, const PackageDatabase& installed) {
  std::set<std::string> needed = installed.with_dependencies(wanted);
  const auto is_dependency = [&](const std::string& name) {
    const auto found = histories.find(name);
    return found != histories.end() && was_added(found->second) &&
           !found->second.version->asked_for;
  };
  Strings staying(needed.begin(), needed.end());
  for (const InstalledPackage* package : installed.matching("*")) {
    const auto found = histories.find(package->name);
    const bool is_adopted =
        is_dependency(package->name) && !package->automatic && installed.traits().marks_automatic;
    if (found == histories.end() || !was_added(found->second) || is_adopted) {
      staying.push_back(package->name);
    }
  }
  for (const auto& name : installed.with_dependencies(staying)) {
    if (is_dependency(name)) {
      needed.insert(name);
    }
  }
  return needed;
}

// Returns whether someone has upgraded, removed, held or adopted it since provision changed it.
bool is_changed_since(const PackageHistory& history, const InstalledPackage& now) {
  if (history.version == nullptr) {
    return false;
  }
  const Effect& version = *history.version;
  const bool is_adopted = history.automatic != nullptr && !history.automatic->after.empty() &&
                          was_added(history) && now.installed && !now.automatic;
  const bool is_accounted_for =
      version.accounts_for(now.unpacked ? now.version : "") ||
      std::ranges::any_of(now.older_versions,
                          [&](const std::string& each) { return version.accounts_for(each); });
  return is_adopted || (now.held && history.hold == nullptr && was_added(history)) ||
         (!now.half_done && !is_accounted_for);
}

bool has_bearing(const PackageRequest& request, const InstalledPackage& now) {
  return request.absent ? now.unpacked : (now.installed || !request.version.empty());
}

void ask_for_version(PackageRequest& request, const std::string& version,
                     const InstalledPackage& now, const Services& services, Depth depth) {
  request.version = version;
  request.allow_downgrade = true;
  request.only_upgrade = false;
  if (!now.installed || now.version != version) {
    request.file = former_file(request.name, version, services, depth);
  }
}

// Returns null if there is nothing to do.
std::unique_ptr<Goal> packages_reversal(const Effects& effects, const Reversal& reversal,
                                        const Services& services, Depth depth,
                                        Strings& unrecoverable) {
  const auto installed = read_packages(services);
  const auto histories = histories_of(effects);
  const bool is_undo = reversal.manner == Manner::undo;
  const auto needed = is_undo ? std::set<std::string>{}
                              : needed_ones(histories, reversal.wanted_packages, *installed);
  // A package that an earlier step of this plan installs may need some of these packages.
  Strings awaited = reversal.wanted_packages;
  std::erase_if(awaited, [&](const auto& name) { return !installed->matching(name).empty(); });

  PackageTransaction transaction;
  Strings left;
  for (const auto& [name, history] : histories) {
    const InstalledPackage* found = installed->find(name);
    const InstalledPackage now = found != nullptr ? *found : InstalledPackage{};
    PackageRequest request = former_marks(name, history, now, reversal.manner);
    const bool goes = was_added(history) && !needed.contains(name);
    if ((goes ? now.unpacked : is_undo && !was_added(history)) && is_changed_since(history, now)) {
      left.push_back(name + " has been changed since, and stays as it is");
      request = as_it_is(request, now);
    } else if (goes) {
      request = {.name = name, .hold = false, .absent = true, .spared = awaited};
    } else if (is_undo && history.version != nullptr) {
      ask_for_version(request, history.version->before, now, services, depth);
    }
    request.is_driver = history.version != nullptr && is_of_driver(*history.version);
    if (has_bearing(request, now)) {
      transaction.requests.push_back(request);
    }
  }
  const Projection sources = former_sources(reversal, services.state);
  if (depth == Depth::solve && !transaction.requests.empty()) {
    fit_to_solver(transaction, *installed, services, sources, unrecoverable, left);
  }
  if (is_undo && depth == Depth::solve) {
    Strings reasons = unrecoverable;
    append(reasons, left);
    require_whole_driver(effects, transaction, *installed, reasons);
  }
  if (transaction.requests.empty() && left.empty()) {
    return nullptr;
  }
  return std::make_unique<PackagesGoal>(transaction, left, sources, services.machine);
}

// A package's version, its hold and apt's mark are undone together, in one transaction.
class SystemSubject : public Subject {
 public:
  using Subject::Subject;

  [[nodiscard]] std::string undo_group(const Effect& /*effect*/) const final { return "packages"; }
  [[nodiscard]] std::unique_ptr<Goal> inverse(const Effects& group,
                                              UndoContext& context) const final {
    return packages_reversal(group, context.reversal, context.services, context.depth,
                             context.result.unrecoverable);
  }
};

class PackageSubject final : public SystemSubject {
 public:
  PackageSubject() : SystemSubject("package", {.is_package = true}) {}

  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return wanted.asks_for(effect) ||
           wanted.needs_package(effect.name, [](const Strings& globs, const Services& services) {
             return read_packages(services)->with_dependencies(globs);
           });
  }
  [[nodiscard]] std::string backup_digest(const Effect& effect,
                                          const StateFolder& state) const override {
    const auto hash = noted_hash(effect.name, effect.before, state);
    return hash ? digest_of(*hash) : "";
  }
  void reorder(std::vector<Effects>& groups, const Reversal& reversal) const override {
    if (restores_sources(reversal)) {
      // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
      std::stable_partition(groups.begin(), groups.end(), [](const Effects& group) {
        return std::ranges::any_of(group, is_package_source);
      });
    }
  }
  void wait(const Services& services, std::chrono::seconds timeout) const override {
    system_manager(services.machine.facts).wait(services, timeout);
  }
  [[nodiscard]] std::unique_ptr<Goal> last_repair(const Effects& effects,
                                                  const Services& services) const override {
    return system_manager(services.machine.facts).repair_goal(effects, services);
  }
};

class HoldSubject final : public SystemSubject {
 public:
  HoldSubject() : SystemSubject("hold", {}) {}

  [[nodiscard]] bool is_wanted(const Effect& effect, const WantedThings& wanted) const override {
    return is_among(wanted.held_packages(), effect.name);
  }
};

class AutomaticSubject final : public SystemSubject {
 public:
  AutomaticSubject() : SystemSubject("automatic", {}) {}

  [[nodiscard]] bool is_made_by(const Effect& /*effect*/) const override { return false; }
};

const PackageSubject k_package_subject;
const HoldSubject k_hold_subject;
const AutomaticSubject k_automatic_subject;

}  // namespace

const Subject* const subjects::k_package = &k_package_subject;
const Subject* const subjects::k_hold = &k_hold_subject;
const Subject* const subjects::k_automatic = &k_automatic_subject;

std::map<std::string, PackageHistory> histories_of(const Effects& effects) {
  std::map<std::string, PackageHistory> histories;
  for (const auto& effect : effects) {
    if (effect.subject == subjects::k_package) {
      histories[effect.name].version = &effect;
    } else if (effect.subject == subjects::k_hold) {
      histories[effect.name].hold = &effect;
    } else if (effect.subject == subjects::k_automatic) {
      histories[effect.name].automatic = &effect;
    }
  }
  return histories;
}

}  // namespace provision

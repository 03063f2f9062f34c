// Takes back changes to the system's packages, and finishes what dpkg was stopped in.

#include <fmt/core.h>

#include "packages/apt/service_policy.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/system/driver_swap.hpp"
#include "packages/system/undo_trials.hpp"
#include "engine/undo/parts.hpp"
#include "packages/dnf/tool.hpp"

namespace provision {
namespace {

using Subject = Effect::Subject;

class PackagesGoal final : public Goal {
 public:
  PackagesGoal(PackageTransaction transaction, Strings left, Projection sources,
               const Machine& machine)
      : m_goal((uses_rpm(machine.facts) ? rpm_package_goal
                                        : apt_package_goal)(std::move(transaction))),
        m_left(std::move(left)),
        m_sources(std::move(sources)) {
    outline.user = m_goal->outline.user = machine.self;
  }

  void plan(Step& step, Context& context) const override {
    // A step that restores a file plans only with its hash, and the solver must read it.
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
  Strings m_left;  // Says which packages stay as they are, and why.
  Projection m_sources;
};

// What a run did to one package.
struct History {
  const Effect* version = nullptr;
  const Effect* hold = nullptr;
  const Effect* automatic = nullptr;
};

std::map<std::string, History> histories_of(const Effects& effects) {
  std::map<std::string, History> histories;
  for (const auto& effect : effects) {
    if (effect.subject == Subject::package) {
      histories[effect.name].version = &effect;
    } else if (effect.subject == Subject::hold) {
      histories[effect.name].hold = &effect;
    } else if (effect.subject == Subject::automatic) {
      histories[effect.name].automatic = &effect;
    }
  }
  return histories;
}

bool was_added(const History& history) {
  return history.version != nullptr && history.version->before.empty();
}

// Asks for the former marks, and for no change of version.
PackageRequest former_marks(const std::string& name, const History& history,
                            const InstalledPackage& now, Manner manner) {
  const bool restores_mark = history.automatic != nullptr && manner == Manner::undo;
  return {.name = name,
          .hold = history.hold != nullptr ? !history.hold->before.empty() : now.held,
          .only_upgrade = true,
          .automatic = restores_mark ? !history.automatic->before.empty() : now.automatic};
}

// The added packages that must stay. One that was asked for yields only to what is wanted.
std::set<std::string> needed_ones(const std::map<std::string, History>& histories,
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
        is_dependency(package->name) && !package->automatic && installed.scheme() == Scheme::deb;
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

// Whether someone has upgraded, removed, held or adopted the package since provision changed it.
bool is_changed_since(const History& history, const InstalledPackage& now) {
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

class DpkgRepair final : public Goal {
 public:
  DpkgRepair(ChangePackages change, Strings findings)
      : m_change(std::move(change)), m_findings(std::move(findings)) {
    outline.title = "dpkg's interrupted work";
  }

  void plan(Step& step, Context& context) const override {
    for (const auto& finding : m_findings) {
      step.found(Action::run, finding);
    }
    step.needs_root = true;
    step.open_because = "what is left of it shows only once dpkg has run";
    step.commands.push_back({"dpkg", "--configure", "--pending"});
    step.notes.emplace_back("apt then does what is left of the changes that it had begun");
    step.operations.emplace_back(m_change);
    context.projection.unknown.push_back({Path("/var/lib"), cause_of(step)});
  }

 private:
  ChangePackages m_change;
  Strings m_findings;
};

bool has_bearing(const PackageRequest& request, const InstalledPackage& now) {
  return request.absent ? now.unpacked : (now.installed || !request.version.empty());
}

}  // namespace

std::unique_ptr<Goal> packages_reversal(const Effects& effects, const Reversal& reversal,
                                        const Services& services, Depth depth,
                                        Strings& unrecoverable) {
  const auto installed = read_packages(services);
  const auto histories = histories_of(effects);
  const bool is_undo = reversal.manner == Manner::undo;
  const auto needed = is_undo ? std::set<std::string>{}
                              : needed_ones(histories, reversal.wanted_packages, *installed);
  // What an earlier step of this plan installs may need more.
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
      request.version = history.version->before;
      request.allow_downgrade = true;
      request.only_upgrade = false;
      if (!now.installed || now.version != request.version) {
        request.file = former_file(name, request.version, services, depth);
      }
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

std::unique_ptr<Goal> dpkg_repair(const Effects& unfinished_effects, const Services& services) {
  const auto histories = histories_of(unfinished_effects);
  if (histories.empty() || uses_rpm(services.machine.facts)) {
    return nullptr;
  }
  const auto installed = read_packages(services);
  PackageTransaction transaction;
  Solution solution;
  Strings findings;
  size_t reached = 0;
  for (const auto& [name, history] : histories) {
    const InstalledPackage* now = installed->find(name);
    const std::string state = now != nullptr && now->unpacked ? now->version : "";
    // One that someone has changed since is theirs now.
    if (history.version == nullptr || (!state.empty() && !history.version->accounts_for(state))) {
      continue;
    }
    const Effect& effect = *history.version;
    solution.changes.push_back({name, effect.before, effect.after});
    transaction.requests.push_back(
        {.name = name,
         .file = effect.detail.empty()
                     ? std::nullopt
                     : std::optional(Download{name, Sha256::parse(effect.detail)}),
         .absent = effect.after.empty(),
         .automatic = history.automatic != nullptr && !history.automatic->after.empty()});
    reached += state == effect.after ? 1 : 0;
  }
  const host::FileView& files = services.machine.files(services.machine.self);
  if (reached > 0) {
    findings.push_back(fmt::format("apt was stopped at {} of its {}", reached,
                                   count_of(solution.changes.size(), "package")));
  }
  if (!files.list(Path("/var/lib/dpkg/updates")).empty()) {
    findings.emplace_back("dpkg was interrupted");
  }
  for (const InstalledPackage* package : installed->matching("*")) {
    if (package->half_done) {
      findings.push_back(package->name + " is half installed");
    }
  }
  if (files.read(k_service_policy) == k_no_services || files.inspect(k_saved_policy).exists()) {
    findings.emplace_back("packages are still kept from starting services");
  }
  if (findings.empty()) {
    return nullptr;
  }
  return std::make_unique<DpkgRepair>(ChangePackages{transaction, solution, true}, findings);
}

}  // namespace provision

#include "lock/locker.hpp"

#include <fmt/core.h>

#include "util/redact.hpp"
#include "lock/fit.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/tool.hpp"
#include "engine/files/file_goal.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/pip/lock.hpp"

namespace provision::lock {
namespace {


class Locker {
 public:
  Locker(const Goals& goals, const Services& services)
      : m_goals(goals), m_context{services, Depth::solve} {}

  Locked run() {
    for (const auto& goal : m_goals) {
      Problems problems;
      problems.attempt(goal->outline.position, [&] { add(*goal); });
      problems.throw_if_any();
    }
    return {m_lock, m_context.warnings};
  }

 private:
  // False if another file has the same address but for its credentials.
  bool add_file(const Download& file) {
    return m_lock.files.emplace(hide_credentials(file.url), file).first->second.sha256 ==
           file.sha256;
  }

  void add_hashed_file(Download file) {
    if (!add_file(file)) {
      file.url += "#" + file.sha256.hex();
      add_file(file);
    }
  }

  struct Environment {
    CondaTransaction transaction;
    std::string step;
    std::optional<Path> trial;
  };

  void add(const Goal& goal) {
    if (includes(goal.provides, k_package_sources)) {
      Step step = goal.outline;
      goal.plan(step, m_context);
    }
    const Wants wants = goal.wants();
    for (const auto& file : wants.files) {
      // All that an environment downloads is micromamba, which a lock holds apart.
      if (is_locked(file) && goal.outline.kind != "conda_env") {
        add_hashed_file(file);
      }
    }
    for (const auto& url : wants.unhashed) {
      if (!add_file(m_context.downloader.fetch_current(url))) {
        throw Error("a lock cannot tell " + url + " from an address with other credentials",
                    "give the resource a `sha256`");
      }
    }
    if (wants.packages) {
      LockedSet set =
          std::visit([&](const auto& each) { return lock(each, goal); }, *wants.packages);
      set.asks = asks_of(*wants.packages);
      m_lock.sets[goal.outline.id] = with_recipes_logins(std::move(set));
      for (const auto& package : m_lock.sets[goal.outline.id].packages) {
        if (contains(package.file.url, "***")) {
          m_context.warnings.push_back(
              fmt::format("{} seems to hold a credential that the recipe does not give, so the "
                          "lock cannot fetch it",
                          package.file.url));
        }
      }
    }
  }

  [[nodiscard]] LockedSet with_recipes_logins(LockedSet set) const {
    return with_logins({.sets = {{"", std::move(set)}}}, m_goals).sets.at("");
  }

  // What the recipe has installed here must be locked like what it has not.
  const std::set<std::string>& brought() {
    if (m_brought) {
      return *m_brought;
    }
    Strings names;
    for (const auto& goal : m_goals) {
      const auto* packages = dynamic_cast<const PackageGoal*>(goal.get());
      for (const auto& request : packages != nullptr
                                     ? packages->named_transaction(m_context).requests
                                     : std::vector<PackageRequest>{}) {
        if (!request.absent && !request.only_upgrade) {
          names.push_back(m_context.packages->canonical(request.name));
        }
      }
    }
    return m_brought.emplace(m_context.packages->brought_by(names));
  }

  LockedSet lock(const PackageTransaction& transaction, const Goal& goal) {
    LockedSet set = dynamic_cast<const PackageGoal&>(goal).lock(brought(), m_system, m_context);
    for (const auto& package : set.packages) {
      const auto other = std::ranges::find(m_system, package.name, &LockedPackage::name);
      if (other != m_system.end()) {
        throw Error(fmt::format("an earlier step takes {} {}, and this one {}", package.name,
                                other->version, package.version),
                    "name that package, with its version, before both");
      }
    }
    append(m_system, set.packages);
    for (const auto& request : transaction.requests) {
      const InstalledPackage* package = m_context.packages->find(request.name);
      if (!request.absent && !request.file && package != nullptr && package->installed &&
          std::ranges::count(m_system, package->name, &LockedPackage::name) == 0) {
        set.presupposes.push_back(package->name);
      }
    }
    if (!set.presupposes.empty()) {
      m_context.warnings.push_back(
          "the system that this was solved on needs these itself, so they are not locked: " +
          join(set.presupposes, ", "));
    }
    return set;
  }

  LockedSet lock(const CondaTransaction& transaction, const Goal& goal) {
    m_environments.emplace(python_of(transaction.prefix),
                           Environment{transaction, goal.outline.id});
    return {.manager = "conda",
            .packages = lock_with_conda(transaction, goal.outline.user, m_context)};
  }

  LockedSet lock(PipTransaction transaction, const Goal& goal) {
    const User& user = goal.outline.user;
    std::vector<LockedPackage>& earlier = m_of_pip[transaction.python];
    const auto found = m_environments.find(transaction.python);
    if (found != m_environments.end()) {
      Environment& environment = found->second;
      if (!environment.trial) {
        environment.trial = make_trial_environment(
            environment.transaction, m_lock.sets.at(environment.step), user, m_context);
      }
      transaction.python = python_of(*environment.trial);
    } else if (!m_context.machine.files(user).follow(transaction.python).exists()) {
      throw Error(fmt::format("pip cannot solve for {}, which does not exist yet",
                              m_context.machine.shown(transaction.python)),
                  "apply the recipe first, or take Python from a conda environment");
    }
    LockedSet set =
        with_recipes_logins({.manager = "pip",
                             .packages = lock_with_pip(transaction, found != m_environments.end(),
                                                       earlier, user, m_context)});
    append(earlier, set.packages);
    return set;
  }

  const Goals& m_goals;
  Context m_context;
  Lock m_lock;
  std::optional<std::set<std::string>> m_brought;
  std::vector<LockedPackage> m_system;
  // Both by Python.
  std::map<Path, Environment> m_environments;
  std::map<Path, std::vector<LockedPackage>> m_of_pip;
};

}  // namespace

Locked make_lock(const Goals& goals, const Services& services) {
  return Locker(goals, services).run();
}

}  // namespace provision::lock

#include "lock/locker.hpp"

#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/package_manager.hpp"
#include "lock/fit.hpp"
#include "packages/system/package.hpp"
#include "util/redact.hpp"

namespace provision::lock {
namespace {

class Locker {
 public:
  Locker(const Goals& goals, const Services& services)
      : m_locking{goals, {services, Depth::solve}} {}

  Locked run() {
    for (const auto& goal : m_locking.goals) {
      Problems problems;
      problems.attempt(goal->outline.position, [&] { add(*goal); });
      problems.throw_if_any();
    }
    return {m_lock, m_locking.context.warnings};
  }

 private:
  // Returns false if another file has the same address, apart from its credentials.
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

  void add(const Goal& goal) {
    if (includes(goal.provides, k_package_sources)) {
      Step step = goal.outline;
      goal.plan(step, m_locking.context);
    }
    const Wants wants = goal.wants();
    for (const auto& file : wants.files) {
      // A conda environment downloads only micromamba, which a lock records separately.
      if (is_locked(file) && goal.outline.kind != "conda_env") {
        add_hashed_file(file);
      }
    }
    for (const auto& url : wants.unhashed) {
      if (!add_file(m_locking.context.downloader.fetch_current(url))) {
        throw Error("a lock cannot tell " + url + " from an address with other credentials",
                    "give the resource a `sha256`");
      }
    }
    if (wants.packages) {
      LockedSet set = wants.packages->manager().lock(*wants.packages, goal, m_locking);
      set.asks = asks_of(*wants.packages);
      m_lock.sets[goal.outline.id] = with_recipes_logins(std::move(set));
      m_locking.earlier.push_back({*wants.packages, m_lock.sets[goal.outline.id]});
      for (const auto& package : m_lock.sets[goal.outline.id].packages) {
        if (contains(package.file.url, "***")) {
          m_locking.context.warnings.push_back(
              fmt::format("{} seems to hold a credential that the recipe does not give, so the "
                          "lock cannot fetch it",
                          package.file.url));
        }
      }
    }
  }

  [[nodiscard]] LockedSet with_recipes_logins(LockedSet set) const {
    return with_logins({.sets = {{"", std::move(set)}}}, m_locking.goals).sets.at("");
  }

  LockContext m_locking;
  Lock m_lock;
};

}  // namespace

Locked make_lock(const Goals& goals, const Services& services) {
  return Locker(goals, services).run();
}

}  // namespace provision::lock

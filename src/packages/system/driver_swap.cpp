#include "packages/system/driver_swap.hpp"

#include <fmt/core.h>

#include "engine/files/file_goal.hpp"
#include "engine/files/file_planner.hpp"
#include "engine/undo/parts.hpp"
#include "packages/kinds.hpp"
#include "packages/system/driver_release.hpp"
#include "packages/system/work.hpp"

namespace provision {
namespace {

constexpr const char* k_driver_means = "driver";
constexpr const char* k_follower_means = "followers";

bool goes_back(const Effect& effect, const PackageTransaction& transaction,
               const PackageDatabase& installed) {
  const InstalledPackage* now = installed.find(effect.name);
  const auto request = std::ranges::find(transaction.requests, effect.name, &PackageRequest::name);
  const bool is_asked = request != transaction.requests.end();
  if (effect.before.empty()) {
    return now == nullptr || !now->unpacked || (is_asked && request->absent);
  }
  return (now != nullptr && now->installed && now->version == effect.before) ||
         (is_asked && request->version == effect.before);
}

// A Fabric Manager that came after the swap would not start beside the former driver.
void require_no_later_follower(const Effects& effects, const PackageDatabase& installed) {
  const auto swap = std::ranges::find_if(effects, [](const Effect& effect) {
    return is_of_driver(effect) && !effect.after.empty() &&
           release_in(effect.before) != release_in(effect.after);
  });
  for (const auto& glob :
       swap == effects.end() ? Strings{} : swap->origin->noted(k_follower_means)) {
    for (const InstalledPackage* package : installed.matching(glob)) {
      const auto brings_release = [&](const Effect& effect) {
        return is_of_driver(effect) && release_in(effect.after) == release_in(package->version);
      };
      if (package->unpacked && std::ranges::any_of(effects, brings_release) &&
          std::ranges::count(effects, package->name, &Effect::name) == 0) {
        throw Error(fmt::format("{} {} would not start beside the former driver, so nothing was "
                                "changed",
                                package->name, release_in(package->version)),
                    "remove that package and undo again, or apply a recipe with the former driver");
      }
    }
  }
}

}  // namespace

UndoData undo_data_of(const PackageTransaction& transaction) {
  const DriverRelease* wanted = wanted_release(transaction);
  return {{k_driver_means, driver_packages_of(transaction)},
          {k_follower_means, wanted != nullptr ? wanted->others : Strings{}}};
}

// If a journal does not list the driver's packages, every package of that step counts.
bool is_of_driver(const Effect& effect) {
  const Strings globs = effect.origin->noted(k_driver_means);
  return effect.subject == subjects::k_package && effect.origin->disturbs_gpus &&
         (globs.empty() || is_among(globs, effect.name));
}

void require_whole_driver(const Effects& effects, const PackageTransaction& transaction,
                          const PackageDatabase& installed, const Strings& reasons) {
  bool has_replaced = false;
  bool is_whole = true;
  for (const auto& effect : effects) {
    if (is_of_driver(effect) && may_differ(effect)) {
      has_replaced = has_replaced || !effect.before.empty();
      is_whole = is_whole && goes_back(effect, transaction, installed);
    }
  }
  if (has_replaced) {
    require_no_later_follower(effects, installed);
  }
  if (has_replaced && !is_whole) {
    throw Error(Problem{"the former driver cannot be brought back whole, so nothing was changed",
                        "ask for a driver that is offered in the recipe, and apply that",
                        {},
                        reasons});
  }
}

void plan_replaced(const Strings& patterns, const std::vector<Path>& own, Step& step,
                   Context& context) {
  const ProjectedView files = context.files(step.user);
  for (const auto& text : patterns) {
    const Path pattern(text);
    for (const auto& name : files.list(pattern.parent())) {
      const Path path = pattern.parent() / name;
      if (!matches_glob(pattern.name(), name) || includes(own, path) ||
          files.follow(path).type == FileType::directory) {
        continue;
      }
      if (path == pattern || files.read_start(path, k_written_by.size()) != k_written_by) {
        FilePlanner(step, context).want(RemovePath{path});
      }
    }
  }
}

void check_replaced(const std::string& pattern) {
  if (!pattern.starts_with('/') ||
      Path(pattern).parent().str().find_first_of("*?") != std::string::npos) {
    throw Error("'" + pattern + "' cannot name source files",
                "give an absolute path, with a glob only in its last part");
  }
}

}  // namespace provision

#include "packages/system/undo_trials.hpp"

#include <fmt/core.h>

#include "engine/undo/parts.hpp"
#include "host/files.hpp"
#include "packages/system/package_goal.hpp"

namespace provision {
namespace {

using Changes = std::vector<PackageChange>;

// Returns nothing if the solver finds no way; `problems` then says why.
std::optional<Changes> try_out(const PackageTransaction& transaction, const Services& services,
                               const Projection& sources, std::vector<Problem>& problems) {
  const auto goal = system_manager(services.machine.facts).package_goal(transaction);
  goal->outline.user = services.machine.self;
  Context context{services, Depth::solve, Obstacles::refused, sources};
  Step step = goal->outline;
  try {
    goal->plan(step, context);
  } catch (const Error& error) {
    problems = error.problems();
    return std::nullopt;
  }
  return step.packages();
}

std::optional<Changes> keep_to_what_is_offered(PackageTransaction& transaction,
                                               const Services& services, const Projection& sources,
                                               Strings& unrecoverable) {
  for (bool dropped = true; dropped;) {
    std::vector<Problem> problems;
    if (auto changes = try_out(transaction, services, sources, problems)) {
      return changes;
    }
    dropped = false;
    for (auto& request : transaction.requests) {
      if (request.version.empty() || std::ranges::none_of(problems, [&](const Problem& each) {
            return each.kind == ProblemKind::not_offered && each.about == request.name;
          })) {
        continue;
      }
      unrecoverable.push_back(
          fmt::format("no repository offers {} {} any more", request.name, request.version));
      request.version.clear();
      dropped = request.only_upgrade = true;
    }
  }
  return std::nullopt;
}

// An undo must work with no network where it can, for example to recover from a bad driver.
std::optional<Changes> do_without_repositories(PackageTransaction& transaction,
                                               const PackageDatabase& installed,
                                               const Services& services,
                                               const Projection& sources) {
  if (std::ranges::any_of(assess(transaction, installed).install,
                          [](const PackageRequest& request) { return !request.file; })) {
    return std::nullopt;
  }
  transaction.options.files_only = true;
  std::vector<Problem> problems;
  auto changes = try_out(transaction, services, sources, problems);
  transaction.options.files_only = changes.has_value();
  return changes;
}

// Returns the packages that the solver removes although the transaction does not ask for that.
Strings casualties_of(const Changes& changes, const PackageTransaction& transaction,
                      const PackageDatabase& installed) {
  Strings names;
  for (const auto& change : changes) {
    if (change.removes() && !is_asked_for(change, transaction, installed)) {
      names.push_back(change.name);
    }
  }
  return names;
}

// Cancels the removals of what `dependants` need, or if there are none, the changes of version.
// Returns whether there was anything to cancel.
bool spare_for(const Strings& dependants, PackageTransaction& transaction,
               const PackageDatabase& installed, Strings& left) {
  const auto needed = installed.with_dependencies(dependants, Recommends::left_out);
  const size_t before = left.size();
  for (const bool removals : {true, false}) {
    for (auto& request : transaction.requests) {
      const InstalledPackage* now = installed.find(request.name);
      if (now == nullptr || !needed.contains(now->name) ||
          !(removals ? request.absent
                     : !request.version.empty() && request.version != now->version)) {
        continue;
      }
      left.push_back(fmt::format("{} {} stays, as it is needed by {}", now->name, now->version,
                                 join(dependants, ", ")));
      request = as_it_is(request, *now);
    }
    if (left.size() > before) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool is_package_source(const Effect& effect) {
  return effect.subject == subjects::k_path &&
         std::ranges::any_of(
             Strings{"/etc/apt/sources.list*", "/etc/apt/preferences*", "/etc/apt/keyrings/*",
                     "/etc/apt/trusted.gpg.d/*", "/etc/yum.repos.d/*", "/etc/pki/rpm-gpg/*"},
             [&](const std::string& glob) { return matches_glob(glob, effect.place.str()); });
}

bool restores_sources(const Reversal& reversal) {
  return reversal.manner == Manner::undo &&
         std::ranges::any_of(reversal.effects, [](const Effect& effect) {
           return is_package_source(effect) && hash_in(effect.before) && may_differ(effect);
         });
}

Projection former_sources(const Reversal& reversal, const StateFolder& state) {
  Projection sources;
  for (const auto& effect : restores_sources(reversal) ? reversal.effects : Effects{}) {
    if (!is_package_source(effect)) {
      continue;
    }
    if (const auto backup = backup_of(effect.before, state)) {
      sources.files[effect.place] = {
          {FileType::regular, k_file_mode}, host::Files().read(backup->file), backup->sha256};
    } else if (effect.before == k_missing_digest && hash_in(effect.after)) {
      sources.files[effect.place] = {};
    }
  }
  return sources;
}

PackageRequest as_it_is(const PackageRequest& request, const InstalledPackage& now) {
  return {
      .name = request.name, .hold = request.hold, .only_upgrade = true, .automatic = now.automatic};
}

void fit_to_solver(PackageTransaction& transaction, const PackageDatabase& installed,
                   const Services& services, const Projection& sources, Strings& unrecoverable,
                   Strings& left) {
  auto changes = do_without_repositories(transaction, installed, services, sources);
  if (!changes) {
    changes = keep_to_what_is_offered(transaction, services, sources, unrecoverable);
  }
  PackageTransaction sparing = transaction;
  Strings spared;
  while (changes) {
    const Strings dependants = casualties_of(*changes, sparing, installed);
    if (dependants.empty()) {
      transaction = sparing;
      append(left, spared);
      return;
    }
    // If nothing can be spared, the rest conflicts with a package that comes back, and the step is
    // destructive.
    if (!spare_for(dependants, sparing, installed, spared)) {
      return;
    }
    std::vector<Problem> problems;
    changes = try_out(sparing, services, sources, problems);
  }
}

}  // namespace provision

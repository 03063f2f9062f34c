#include "packages/system/work.hpp"

#include <fmt/core.h>

#include "packages/system/driver_release.hpp"
#include "packages/system/lost_files.hpp"
#include "util/version_range.hpp"

namespace provision {
namespace {

bool fits(const PackageRequest& request, const InstalledPackage& package, Scheme scheme) {
  const auto is_admitted = [&](const std::string& version) {
    return admits_version(request, version, scheme);
  };
  return is_admitted(package.version) || std::ranges::any_of(package.older_versions, is_admitted);
}

void assess_removal(PackageWork& work, const PackageRequest& request,
                    const PackageTransaction& transaction, const PackageDatabase& installed) {
  const auto spared = installed.with_dependencies(request.spared);
  for (const InstalledPackage* package : installed.matching(request.name)) {
    const bool there =
        package->unpacked || (transaction.options.purge && !package->version.empty());
    if (there && fits(request, *package, installed.scheme()) && !spared.contains(package->name) &&
        !includes(work.remove, package->name)) {
      work.remove.push_back(package->name);
      work.findings.emplace_back(
          Action::remove,
          package->name + (package->unpacked ? " is installed" : " has left its configuration"));
    }
  }
}

void assess_mark(PackageWork& work, const PackageRequest& request, const InstalledPackage* package,
                 bool is_installed_anew) {
  const bool differs = package != nullptr && package->automatic != request.automatic;
  if (differs || (request.automatic && is_installed_anew)) {
    (request.automatic ? work.mark_automatic : work.mark_manual).push_back(request.name);
  }
  if (differs) {
    work.findings.emplace_back(Action::change,
                               fmt::format("{} is marked as installed {}", request.name,
                                           request.automatic ? "by hand" : "automatically"));
  }
}

void assess_install(PackageWork& work, PackageRequest request, const PackageDatabase& installed) {
  const std::string name = request.name = installed.canonical(request.name);
  const InstalledPackage* package = installed.find(name);
  const bool present = package != nullptr && package->installed;
  const bool held = package != nullptr && package->held;
  const bool any_provider_serves = request.version.empty() && !request.hold && !request.file;
  if (!present && (request.only_upgrade || (any_provider_serves && installed.is_provided(name)))) {
    return;
  }
  const bool changes = !present || !fits(request, *package, installed.scheme());
  if (!present) {
    work.findings.emplace_back(Action::create, name + " is not installed");
  } else if (changes) {
    work.findings.emplace_back(
        Action::change, fmt::format("{} is {}, not {}", name, package->version, request.version));
  } else if (request.hold.value_or(held) != held) {
    work.findings.emplace_back(Action::change, name + (held ? " is held" : " is not held"));
  }
  // Changing a held package releases it.
  if (request.hold == true && (!held || changes)) {
    work.hold.push_back(name);
  } else if (request.hold == false && held) {
    work.unhold.push_back(name);
  }
  assess_mark(work, request, present ? package : nullptr, changes);
  if (changes) {
    work.install.push_back(std::move(request));
  }
}

// A package's own `hold` overrides its set's.
bool is_in_held_set(const std::string& name, const PackageTransaction& transaction) {
  const auto& requests = transaction.requests;
  const auto holds = [&](const PackageRequest& each) {
    return each.hold == true && !each.absent && is_among(each.set, name);
  };
  const auto releases = [&](const PackageRequest& each) {
    return each.hold == false && each.name == name;
  };
  return std::ranges::any_of(requests, holds) && std::ranges::none_of(requests, releases);
}

void assess_sets(PackageWork& work, const PackageTransaction& transaction,
                 const PackageDatabase& installed) {
  if (std::ranges::all_of(transaction.requests,
                          [](const PackageRequest& each) { return each.set.empty(); })) {
    return;
  }
  for (const InstalledPackage* package : installed.matching("*")) {
    const std::string& name = package->name;
    const PackageRequest* request = set_of(name, transaction);
    if (request == nullptr || request->absent || !package->unpacked || includes(work.hold, name) ||
        includes(work.unhold, name) || includes(work.remove, name)) {
      continue;
    }
    const bool hold = is_in_held_set(name, transaction);
    const PackageRequest* own = request_for(name, transaction, installed);
    const bool release = request->hold == false && !hold && (own == nullptr || own->hold != true);
    if (package->held ? release : hold) {
      (hold ? work.hold : work.unhold).push_back(name);
      work.findings.emplace_back(Action::change, name + (hold ? " is not held" : " is held"));
    }
  }
}

// Images often lack some dependencies. If the manager does not mind, only what is asked for counts.
void assess_dependencies(PackageWork& work, const PackageTransaction& transaction,
                         const PackageDatabase& installed) {
  for (const auto& name : packages_relied_on(transaction, installed)) {
    const std::string missing = installed.missing_dependency(*installed.find(name));
    if (missing.empty()) {
      continue;
    }
    const bool is_asked = set_of(name, transaction) != nullptr ||
                          request_for(name, transaction, installed) != nullptr;
    if (!(installed.traits().needs_all_met || is_asked) || includes(work.remove, name) ||
        std::ranges::count(work.install, name, &PackageRequest::name) > 0) {
      continue;
    }
    work.lacks_dependency = true;
    work.findings.emplace_back(Action::change,
                               fmt::format("{} needs {}, which is not installed", name, missing));
    if (!installed.traits().needs_all_met &&
        std::ranges::count(work.install, missing, &PackageRequest::name) == 0) {
      work.install.push_back({.name = missing});
    }
  }
}

void assess_release(PackageWork& work, const PackageTransaction& transaction,
                    const PackageDatabase& installed) {
  const DriverRelease* wanted = wanted_release(transaction);
  if (wanted == nullptr) {
    return;
  }
  work.chooses_release =
      work.lacks_dependency || std::ranges::any_of(work.install, [](const PackageRequest& request) {
        return request.driver_release.has_value();
      });
  if (work.chooses_release) {
    return;
  }
  std::string fault = release_fault({}, transaction, installed);
  if (fault.empty() && wanted->newest) {
    fault = "--upgrade asks for the newest release of the driver";
  }
  if (!fault.empty()) {
    work.chooses_release = true;
    work.findings.emplace_back(Action::change, fault);
  }
}

}  // namespace

void PackageWork::follow(const std::vector<PackageChange>& changes,
                         const PackageTransaction& transaction) {
  for (const auto& change : changes) {
    const bool joins = std::ranges::any_of(
        transaction.requests,
        [&](const PackageRequest& request) { return is_among(request.held_sets, change.name); });
    if (change.removes()) {
      std::erase(hold, change.name);
      std::erase(unhold, change.name);
    } else if ((joins || is_in_held_set(change.name, transaction)) &&
               !includes(hold, change.name)) {
      hold.push_back(change.name);
    }
  }
}

PackageWork assess(const PackageTransaction& transaction, const PackageDatabase& installed) {
  PackageWork work;
  for (const auto& request : transaction.requests) {
    if (!request.absent) {
      assess_install(work, request, installed);
    } else {
      assess_removal(work, request, transaction, installed);
    }
  }
  assess_dependencies(work, transaction, installed);
  assess_release(work, transaction, installed);
  assess_sets(work, transaction, installed);
  return work;
}

bool admits_version(const PackageRequest& request, const std::string& version, Scheme scheme) {
  return request.version.empty() ||
         VersionRange::parse(scheme, request.version).contains(Version::parse(scheme, version));
}

bool is_among(const Strings& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return matches_glob(glob, name) || matches_glob(glob, name.substr(0, name.find(':')));
  });
}

const PackageRequest* set_of(const std::string& name, const PackageTransaction& transaction) {
  const auto found = std::ranges::find_if(transaction.requests, [&](const PackageRequest& request) {
    return !request.set.empty() && (request.name == name || is_among(request.set, name));
  });
  return found == transaction.requests.end() ? nullptr : &*found;
}

const PackageRequest* request_for(const std::string& name, const PackageTransaction& transaction,
                                  const PackageDatabase& installed) {
  const auto found = std::ranges::find_if(transaction.requests, [&](const PackageRequest& request) {
    return contains(request.name, ":") ? matches_glob(installed.canonical(request.name), name)
                                       : matches_glob(request.name, name);
  });
  return found == transaction.requests.end() ? nullptr : &*found;
}

bool is_asked_for(const PackageChange& change, const PackageTransaction& transaction,
                  const PackageDatabase& installed) {
  const PackageRequest* request = request_for(change.name, transaction, installed);
  return set_of(change.name, transaction) != nullptr ||
         (request != nullptr && request->absent == change.removes());
}

void require_allowed(const std::vector<PackageChange>& changes,
                     const PackageTransaction& transaction, const PackageDatabase& installed) {
  const bool some_may_lower =
      std::ranges::any_of(transaction.requests, &PackageRequest::allow_downgrade);
  Problems problems;
  for (const auto& change : changes) {
    const PackageRequest* request = request_for(change.name, transaction, installed);
    const Position position = request != nullptr ? request->position : Position{};
    const InstalledPackage* package = installed.find(change.name);
    const bool in_set = set_of(change.name, transaction) != nullptr;
    if (package != nullptr && package->held && !in_set && (request == nullptr || !request->hold)) {
      problems.add(fmt::format("{} is held, and would be {}", change.name,
                               change.removes() ? "removed" : "changed to " + change.to),
                   "give that package `hold: true` or `hold: false` to let this recipe change it",
                   position);
    }
    if (change.lowers && !in_set &&
        (request != nullptr ? !request->allow_downgrade : !some_may_lower)) {
      problems.add(
          fmt::format("{} would be downgraded from {} to {}", change.name, change.from, change.to),
          "add `allow_downgrade: true` if that is meant", position);
    }
  }
  problems.throw_if_any();
}

Error not_offered(const std::string& tool, const std::string& name, const std::string& version,
                  std::string hint) {
  return Error(Problem{
      .message = version.empty() ? fmt::format("{} knows no package '{}'", tool, name)
                                 : fmt::format("{} has no version {} of {}", tool, version, name),
      .hint = std::move(hint),
      .kind = ProblemKind::not_offered,
      .about = name});
}

Error not_offered_again(const std::string& name, const std::string& version) {
  return Error(
      Problem{fmt::format("{} has lost files, and no repository offers its version {} any more",
                          name, version),
              "ask for a version that is offered, or add a repository that has this one"});
}

}  // namespace provision

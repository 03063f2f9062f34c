#include "resources/apt/apt_work.hpp"

#include <fmt/core.h>

#include "base/version_range.hpp"

namespace provision::resources {
namespace {

bool fits(const AptRequest& request, const DpkgPackage& package) {
  return request.version.empty() || VersionRange::parse(Scheme::deb, request.version)
                                        .contains(Version::parse(Scheme::deb, package.version));
}

void assess_removal(AptWork& work, const AptRequest& request, const AptTransaction& transaction,
                    const DpkgDatabase& installed) {
  const auto spared = installed.with_dependencies(request.spared);
  for (const DpkgPackage* package : installed.matching(request.name)) {
    const bool there =
        package->unpacked || (transaction.options.purge && !package->version.empty());
    if (there && fits(request, *package) && !spared.contains(package->name) &&
        !includes(work.remove, package->name)) {
      work.remove.push_back(package->name);
      work.findings.emplace_back(
          Action::remove,
          package->name + (package->unpacked ? " is installed" : " has left its configuration"));
    }
  }
}

void assess_install(AptWork& work, AptRequest request, const DpkgDatabase& installed) {
  const std::string name = request.name = installed.canonical(request.name);
  const DpkgPackage* package = installed.find(name);
  const bool present = package != nullptr && package->installed;
  const bool held = package != nullptr && package->held;
  const bool any_provider_serves = request.version.empty() && !request.hold && !request.deb;
  if (!present && (request.only_upgrade || (any_provider_serves && installed.is_provided(name)))) {
    return;
  }
  const bool changes = !present || !fits(request, *package);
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
  if (present && package->automatic) {
    work.mark_manual.push_back(name);
    work.findings.emplace_back(Action::change, name + " is marked as installed automatically");
  }
  if (changes) {
    work.install.push_back(std::move(request));
  }
}

// A package's own `hold` counts before its set's.
bool is_in_held_set(const std::string& name, const AptTransaction& transaction) {
  const auto& requests = transaction.requests;
  const auto holds = [&](const AptRequest& each) {
    return each.hold == true && !each.absent && is_among(each.set, name);
  };
  const auto releases = [&](const AptRequest& each) {
    return each.hold == false && each.name == name;
  };
  return std::ranges::any_of(requests, holds) && std::ranges::none_of(requests, releases);
}

void assess_sets(AptWork& work, const AptTransaction& transaction, const DpkgDatabase& installed) {
  for (const DpkgPackage* package : installed.matching("*")) {
    const std::string& name = package->name;
    const AptRequest* request = set_of(name, transaction);
    if (request == nullptr || request->absent || !package->installed || includes(work.hold, name) ||
        includes(work.unhold, name) || includes(work.remove, name)) {
      continue;
    }
    const bool hold = is_in_held_set(name, transaction);
    const AptRequest* own = request_for(name, transaction, installed);
    const bool release = request->hold == false && !hold && (own == nullptr || own->hold != true);
    if (package->held ? release : hold) {
      (hold ? work.hold : work.unhold).push_back(name);
      work.findings.emplace_back(Action::change, name + (hold ? " is not held" : " is held"));
    }
  }
}

}  // namespace

void AptWork::follow(const std::vector<PackageChange>& changes, const AptTransaction& transaction) {
  for (const auto& change : changes) {
    const bool joins = std::ranges::any_of(transaction.requests, [&](const AptRequest& request) {
      return is_among(request.held_sets, change.name);
    });
    if (change.removes()) {
      std::erase(hold, change.name);
      std::erase(unhold, change.name);
    } else if ((joins || is_in_held_set(change.name, transaction)) &&
               !includes(hold, change.name)) {
      hold.push_back(change.name);
    }
  }
}

std::vector<Strings> AptWork::mark_commands() const {
  std::vector<Strings> commands;
  for (const auto& [verb, names] :
       {std::pair{"manual", mark_manual}, std::pair{"auto", mark_automatic},
        std::pair{"unhold", unhold}, std::pair{"hold", hold}}) {
    if (!names.empty()) {
      commands.push_back({"apt-mark", verb});
      append(commands.back(), names);
    }
  }
  return commands;
}

AptWork assess(const AptTransaction& transaction, const DpkgDatabase& installed) {
  AptWork work;
  for (const auto& request : transaction.requests) {
    if (!request.absent) {
      assess_install(work, request, installed);
    } else {
      assess_removal(work, request, transaction, installed);
    }
  }
  assess_sets(work, transaction, installed);
  return work;
}

bool is_among(const Strings& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return matches_glob(glob, name) || matches_glob(glob, name.substr(0, name.find(':')));
  });
}

const AptRequest* set_of(const std::string& name, const AptTransaction& transaction) {
  const auto found = std::ranges::find_if(transaction.requests, [&](const AptRequest& request) {
    return !request.set.empty() && (request.name == name || is_among(request.set, name));
  });
  return found == transaction.requests.end() ? nullptr : &*found;
}

const AptRequest* request_for(const std::string& name, const AptTransaction& transaction,
                              const DpkgDatabase& installed) {
  const auto found = std::ranges::find_if(transaction.requests, [&](const AptRequest& request) {
    return matches_glob(installed.canonical(request.name), name);
  });
  return found == transaction.requests.end() ? nullptr : &*found;
}

}  // namespace provision::resources

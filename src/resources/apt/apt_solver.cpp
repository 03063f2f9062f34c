#include "resources/apt/apt_solver.hpp"

#include <fmt/core.h>

#include "base/version_range.hpp"
#include "resources/apt/apt_output.hpp"
#include "resources/apt/apt_setup.hpp"

namespace provision::resources {
namespace {

std::string deb_name(const AptRequest& request) {
  return replace_all(request.name, ":", "_") + ".deb";
}

std::string target_of(const AptRequest& request, const std::string& version) {
  if (request.deb) {
    return fmt::format("{}/{}", k_scratch, deb_name(request));
  }
  return version.empty() ? request.name : request.name + "=" + version;
}

Strings install_command(const AptOptions& options, const Strings& flags, const Strings& targets,
                        const AptWork& work) {
  Strings command = apt_program("apt-get");
  append(command, {"install", "--yes"});
  if (!options.release.empty()) {
    append(command, {"--target-release", options.release});
  }
  if (options.recommends) {
    command.emplace_back(*options.recommends ? "--install-recommends" : "--no-install-recommends");
  }
  if (options.purge) {
    command.emplace_back("--purge");
  }
  if (options.autoremove) {
    command.emplace_back("--auto-remove");
  }
  append(command, flags);
  append(command, targets);
  for (const auto& name : work.remove) {
    command.push_back(name + "-");
  }
  return command;
}

// The version to ask for; empty for a virtual package.
std::string choose_version(const AptRequest& request, const AptPolicy* policy) {
  if (policy == nullptr) {
    throw Error(fmt::format("apt knows no package '{}'", request.name),
                "check the name, and add the repository that has it");
  }
  if (policy->versions.empty()) {
    if (!request.version.empty() || request.hold) {
      throw Error(
          fmt::format("'{}' is a virtual package, with no version to choose or hold", request.name),
          "name a package that provides it");
    }
    return "";
  }
  const VersionRange range =
      VersionRange::parse(Scheme::deb, request.version.empty() ? "*" : request.version);
  const auto fits = [&](const AptPolicy::Offer& offer) {
    return range.contains(Version::parse(Scheme::deb, offer.version));
  };
  const auto candidate =
      std::ranges::find(policy->versions, policy->candidate, &AptPolicy::Offer::version);
  const bool has_candidate = candidate != policy->versions.end();
  if (has_candidate && fits(*candidate)) {
    return candidate->version;
  }
  Strings offered;
  for (const auto& offer : policy->versions) {
    const bool allowed =
        range.is_named() || (has_candidate && offer.priority >= candidate->priority);
    if (fits(offer) && allowed) {
      return offer.version;
    }
    offered.push_back(offer.version);
  }
  const bool pinned = std::ranges::any_of(policy->versions, fits);
  throw Error(
      pinned
          ? fmt::format("apt's pins keep {} from a version that is {}", request.name, range.str())
          : fmt::format("apt has no version {} of {}", range.str(), request.name),
      (pinned ? "name an exact version to override them: " : "it offers ") + join(offered, ", "));
}

Strings choose_targets(const AptTransaction& transaction, const AptWork& work,
                       const Services& services) {
  Strings query = apt_program("apt-cache");
  if (!transaction.options.release.empty()) {
    append(query, {"--target-release", transaction.options.release});
  }
  query.emplace_back("policy");
  for (const auto& request : work.install) {
    query.push_back(request.name);
  }
  const User& user = services.machine.self;
  const CommandResult result = services.bench.probe(apt_command(query, services.bench), user);
  if (!result.ok()) {
    throw failure_of("apt-cache policy", result);
  }
  const auto policies = parse_policies(result.out);
  Problems problems;
  Strings targets;
  for (const auto& request : work.install) {
    problems.attempt(request.position, [&] {
      if (request.deb) {
        services.downloader.fetch({*request.deb});
        services.bench.put_copy(user, deb_name(request),
                                services.downloader.cache().place_of(request.deb->sha256));
      }
      const auto found = policies.find(request.name);
      const AptPolicy* policy = found == policies.end() ? nullptr : &found->second;
      targets.push_back(target_of(request, request.deb ? "" : choose_version(request, policy)));
    });
  }
  problems.throw_if_any();
  return targets;
}

// The flags that let apt make `changes`, where the recipe gives it leave.
Strings leave_for(const std::vector<PackageChange>& changes, const AptTransaction& transaction,
                  const DpkgDatabase& installed) {
  const bool some_may_lower =
      std::ranges::any_of(transaction.requests, &AptRequest::allow_downgrade);
  Problems problems;
  std::set<std::string> flags;
  for (const auto& change : changes) {
    const AptRequest* request = request_for(change.name, transaction, installed);
    const Position position = request != nullptr ? request->position : Position{};
    const DpkgPackage* package = installed.find(change.name);
    if (package != nullptr && package->held) {
      flags.insert("--allow-change-held-packages");
      if (request == nullptr || !request->hold) {
        problems.add(fmt::format("{} is held, and would be {}", change.name,
                                 change.removes() ? "removed" : "changed to " + change.to),
                     "give that package `hold: true` or `hold: false` to let this recipe change it",
                     position);
      }
    }
    if (change.lowers) {
      flags.insert("--allow-downgrades");
      if (request != nullptr ? !request->allow_downgrade : !some_may_lower) {
        problems.add(fmt::format("{} would be downgraded from {} to {}", change.name, change.from,
                                 change.to),
                     "add `allow_downgrade: true` if that is meant", position);
      }
    }
  }
  problems.throw_if_any();
  return {flags.begin(), flags.end()};
}

}  // namespace

Strings open_apt_command(const AptTransaction& transaction, const AptWork& work) {
  Strings targets;
  for (const auto& request : work.install) {
    const bool named =
        !request.version.empty() && VersionRange::parse(Scheme::deb, request.version).is_named();
    targets.push_back(target_of(request, named ? request.version : ""));
  }
  return install_command(transaction.options, {}, targets, work);
}

AptAnswer solve_apt(const AptTransaction& transaction, const AptWork& work,
                    const DpkgDatabase& installed, const Services& services) {
  const Strings targets =
      work.install.empty() ? Strings{} : choose_targets(transaction, work, services);
  const auto ask = [&](const char* how) {
    const Strings flags{how, "-o", "Debug::NoLocking=true", "--allow-downgrades",
                        "--allow-change-held-packages"};
    const CommandResult result = services.bench.probe(
        apt_command(install_command(transaction.options, flags, targets, work), services.bench),
        services.machine.self);
    services.events(Trace{result.out + result.err});
    if (!result.ok()) {
      throw failure_of("apt found no way to do this: apt-get", without_progress(result),
                       "change the versions that the recipe asks for, or add what is missing");
    }
    return result.out;
  };

  const auto changes = parse_simulation(ask("--simulate"));
  const Strings flags = leave_for(changes, transaction, installed);
  AptAnswer answer{parse_sizes(ask("--print-uris")),
                   install_command(transaction.options, flags, targets, work)};
  answer.solution.changes = changes;
  if (services.bench.network().offline && answer.solution.download_bytes > 0) {
    throw Error(fmt::format("apt needs to download {}, and --offline forbids it",
                            format_size(answer.solution.download_bytes)),
                "give --mirror a file: address, or leave out --offline");
  }
  return answer;
}

}  // namespace provision::resources

#include "packages/apt/offers.hpp"

#include <fmt/core.h>

#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/setup.hpp"

namespace provision {
namespace {

CommandResult ask_cache(const std::string& verb, const Strings& names,
                        const PackageOptions& options, const Services& services) {
  Strings query = apt_program("apt-cache");
  if (!options.release.empty()) {
    append(query, {"--target-release", options.release});
  }
  query.push_back(verb);
  append(query, names);
  return services.tools.probe(apt_command(query, services.tools), services.machine.self);
}

}  // namespace

std::map<std::string, AptPolicy> read_policies(const Strings& names, const PackageOptions& options,
                                               const Services& services) {
  const CommandResult result = ask_cache("policy", names, options, services);
  if (!result.ok()) {
    throw failure_of("apt-cache policy", result);
  }
  return parse_policies(result.out);
}

PackageOffers read_apt_offers(const Strings& names, const PackageOptions& options,
                              const PackageDatabase& installed, const Services& services) {
  PackageOffers offers;
  Strings known;
  for (const auto& [name, policy] : read_policies(names, options, services)) {
    for (const auto& offer : policy.versions) {
      offers[name].push_back({offer.version, offer.priority});
      add_once(known, name);
    }
  }
  if (known.empty()) {
    return offers;
  }
  const CommandResult shown = ask_cache("show", known, options, services);
  if (!shown.ok()) {
    throw failure_of("apt-cache show", shown);
  }
  for (const std::string_view paragraph : paragraphs_of(shown.out)) {
    for (auto& offer : offers[installed.canonical(full_name(paragraph))]) {
      if (offer.version == control_field(paragraph, "Version")) {
        offer.depends = control_field(paragraph, "Depends");
      }
    }
  }
  return offers;
}

std::string choose_version(const PackageRequest& request, const AptPolicy* policy) {
  if (policy == nullptr || (policy->versions.empty() && !request.version.empty())) {
    throw not_offered("apt", request.name, "",
                      policy == nullptr
                          ? "check the name, and add the repository that has it"
                          : "add the repository that has it; if the name is that of a "
                            "virtual package, name one that provides it");
  }
  if (policy->versions.empty()) {
    if (request.hold) {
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
  if (std::ranges::any_of(policy->versions, fits)) {
    throw Error(
        fmt::format("apt's pins keep {} from a version that is {}", request.name, range.str()),
        "name an exact version to override them: " + join(offered, ", "));
  }
  throw not_offered("apt", request.name, range.str(), "it offers " + join(offered, ", "));
}

}  // namespace provision

#pragma once

#include <map>

#include "engine/lock.hpp"
#include "host/process.hpp"

// These functions parse what apt prints in the C locale.
namespace provision {

struct AptPolicy {
  struct Offer {
    std::string version;
    int64_t priority = 0;
  };

  std::string candidate;
  std::vector<Offer> versions;  // The highest is first. A virtual package has none.
};

// Returns whether apt fetches this address over the network.
bool is_remote_for_apt(std::string_view address);

// Parses `apt-cache policy`, by package name.
std::map<std::string, AptPolicy> parse_policies(std::string_view output);
// Parses `apt-get --simulate`.
std::vector<PackageChange> parse_simulation(std::string_view output);
// Parses a failed `apt-get` for the exact versions that it needed and would not choose, by name.
std::map<std::string, std::string> parse_unmet_versions(std::string_view output);
// Parses a failed `apt-get` for the packages with unmet needs, and those that they conflict with.
Strings parse_broken(std::string_view output);
// Parses `apt-get --print-uris`.
Solution parse_sizes(std::string_view output);
// Parses the same with SHA-256 forced, and returns the packages that have one as "name:arch".
std::vector<LockedPackage> parse_addresses(std::string_view output);
CommandResult without_progress(CommandResult result);

}  // namespace provision

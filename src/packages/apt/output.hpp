#pragma once

#include <map>

#include "engine/lock.hpp"
#include "host/command.hpp"

// Readers of what apt prints in the C locale.
namespace provision {

struct AptPolicy {
  struct Offer {
    std::string version;
    int64_t priority = 0;
  };

  std::string candidate;
  std::vector<Offer> versions;  // Highest first. None for a virtual package.
};

// Whether apt takes what lies at this address from the network.
bool is_remote_for_apt(std::string_view address);

// Of `apt-cache policy`, by name.
std::map<std::string, AptPolicy> parse_policies(std::string_view output);
// Of `apt-get --simulate`.
std::vector<PackageChange> parse_simulation(std::string_view output);
// Of a failed `apt-get`: by name, the exact versions that it needed and would not choose.
std::map<std::string, std::string> parse_unmet_versions(std::string_view output);
// Of a failed `apt-get`: the packages whose needs are unmet, and those that they conflict with.
Strings parse_broken(std::string_view output);
// Of `apt-get --print-uris`.
Solution parse_sizes(std::string_view output);
// Of the same, with SHA-256 forced: the packages that have such a hash, named "name:arch".
std::vector<LockedPackage> parse_addresses(std::string_view output);
CommandResult without_progress(CommandResult result);

}  // namespace provision

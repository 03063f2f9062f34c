#pragma once

#include "engine/transaction.hpp"
#include "host/command.hpp"

// What dnf 4 and yum 3 print, in the C locale.
namespace provision {

// One version of a package, for one architecture.
struct RpmBuild {
  std::string name;
  std::string version;  // [EPOCH:]VERSION-RELEASE, without an epoch of 0.
  std::string architecture;

  [[nodiscard]] std::string spec() const;  // Names it, and nothing else, to dnf and yum.
  bool operator==(const RpmBuild&) const = default;
};

struct RpmTable {
  std::vector<RpmBuild> added;      // Beside any other version.
  std::vector<RpmBuild> replacing;  // In place of the installed version.
  std::vector<RpmBuild> removed;    // Obsoleted ones too.
  Solution sizes;
};

// Of `list --showduplicates`: what the repositories offer.
std::vector<RpmBuild> parse_offers(std::string_view output);
// Of a transaction under --assumeno.
RpmTable parse_table(std::string_view output);
// Whether a run under --assumeno got as far as the question, or had nothing to ask. Exit codes do
// not tell: declining is 1, and a shell's failures are 0.
bool is_solved(const CommandResult& result);
// Of dnf's `makecache`: the ids of the repositories that it could not read.
Strings parse_ignored(std::string_view output);

}  // namespace provision

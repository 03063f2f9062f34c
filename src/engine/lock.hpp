#pragma once

#include <map>

#include "engine/transaction.hpp"
#include "fetch/cache.hpp"

namespace provision {

struct LockedPackage {
  std::string name;
  std::string version;
  std::string build;  // Only conda has this.
  Download file;
  Strings needs;  // These are conda's dependencies by name, which decide the order of installing.
};

// A set holds all that one step installs.
struct LockedSet {
  std::string manager;  // This is the name of a PackageManager.
  Strings asks;         // The recipe asked for these. They are sorted.
  std::vector<LockedPackage> packages;
  Strings removes;
  // The recipe asked for these, but the system that the lock was made on already had them.
  Strings presupposes;
  Strings direct;  // These requirements name a commit or a folder, which has no file to hash.

  [[nodiscard]] const LockedPackage* find(const std::string& name) const;
};

// provision takes a package manager's program from these files, where the machine has none.
struct Bootstrap {
  Download program;
  std::optional<Download> runtime;  // This is Visual C++'s runtime, which a new Windows lacks.
};

// A lock fixes what a recipe installs on one target. Its addresses hold no mirror or credentials.
struct Lock {
  struct Choice {
    std::string asked;  // The recipe asked for this range.
    std::string version;
    std::string from;
  };

  std::map<std::string, Choice> stack;  // The key is a component.
  std::optional<Bootstrap> bootstrap;
  std::map<std::string, Download> files;  // The key is an address.
  std::map<std::string, LockedSet> sets;  // The key is the id of a step.

  // The result keeps `url` as it is given, credentials included.
  [[nodiscard]] std::optional<Download> file_at(const std::string& url) const;
  // Returns the packages that `changes` install, or nothing unless each has just one file here.
  // Where there are several, the set of `step` decides.
  [[nodiscard]] std::optional<std::vector<LockedPackage>> packages_for(
      const std::string& step, std::string_view manager,
      const std::vector<PackageChange>& changes) const;
};

}  // namespace provision

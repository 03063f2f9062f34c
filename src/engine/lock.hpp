#pragma once

#include <map>

#include "engine/transaction.hpp"
#include "fetch/download.hpp"

namespace provision {

struct LockedPackage {
  std::string name;
  std::string version;
  std::string build;  // conda's.
  Download file;
  Strings needs;  // conda's: names, which give the order of installing.
};

// All that one step installs.
struct LockedSet {
  std::string manager;  // "apt", "dnf", "conda" or "pip".
  Strings asks;         // What the recipe asked for, sorted.
  std::vector<LockedPackage> packages;
  Strings removes;
  Strings presupposes;  // Asked for, and a part of the system that the lock was made on.

  [[nodiscard]] const LockedPackage* find(const std::string& name) const;
};

// The conda packages that provision takes micromamba from.
struct Micromamba {
  Download program;
  std::optional<Download> runtime;  // Visual C++'s, which a new Windows lacks.
};

// What a recipe comes to on one target. Its addresses hold no mirror and no credentials.
struct Lock {
  struct Choice {
    std::string asked;  // The recipe's range.
    std::string version;
    std::string from;
  };

  std::map<std::string, Choice> stack;  // By component.
  std::optional<Micromamba> micromamba;
  std::map<std::string, Download> files;  // By address.
  std::map<std::string, LockedSet> sets;  // By the id of their step.

  // With `url` as it is given, credentials included.
  [[nodiscard]] std::optional<Download> file_at(const std::string& url) const;
  // The packages that `changes` install; unset unless each has just one file here. The set of
  // `step` decides between several.
  [[nodiscard]] std::optional<std::vector<LockedPackage>> packages_for(
      const std::string& step, std::string_view manager,
      const std::vector<PackageChange>& changes) const;
};

}  // namespace provision

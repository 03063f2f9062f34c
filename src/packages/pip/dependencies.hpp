#pragma once

#include <map>
#include <set>

#include "host/facts.hpp"
#include "packages/pip/site_packages.hpp"

namespace provision {

using PackageNames = std::set<std::string>;

// A dependency that is not installed, or not in a version that its dependant takes.
struct UnmetDependency {
  std::string dependant;
  PipRequirement requirement;
  std::string installed;  // It is empty if it is not.

  [[nodiscard]] std::string str() const;
};

// This is what the packages of one Python need of each other, by their own metadata.
class Dependencies {
 public:
  struct Closure {
    PackageNames installed;
    std::vector<UnmetDependency> unmet;
  };
  enum class Extras { as_asked, all };

  Dependencies(const SitePackages& site, const Facts& facts);

  // Returns the installed packages that `requirements` name, and all that those need.
  [[nodiscard]] Closure closure_of(const Strings& requirements,
                                   Extras extras = Extras::as_asked) const;
  // Returns what the packages that are not among `names` lack.
  [[nodiscard]] std::vector<UnmetDependency> unmet_outside(const PackageNames& names) const;

 private:
  [[nodiscard]] bool applies(const PipRequirement& needed, const Strings& extras) const;
  void judge(const std::string& dependant, const PipRequirement& needed,
             std::vector<UnmetDependency>& unmet) const;

  const SitePackages& m_site;
  const Facts& m_facts;
  std::string m_python;
  // The key is a marker and an extra. Most markers recur, and each takes long to judge.
  mutable std::map<std::pair<std::string, std::string>, bool> m_verdicts;
};

}  // namespace provision

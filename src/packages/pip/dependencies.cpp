#include "packages/pip/dependencies.hpp"

#include <fmt/core.h>

#include "packages/pip/requirement.hpp"

namespace provision {

std::string UnmetDependency::str() const {
  return fmt::format("{} needs {}{}, {}", dependant, requirement.name(),
                     join(requirement.specifiers(), ","),
                     installed.empty() ? "which is not installed" : "and not " + installed);
}

Dependencies::Dependencies(const SitePackages& site, const Facts& facts)
    : m_site(site), m_facts(facts), m_python(version_of_python(site.files(), site.python())) {}

bool Dependencies::applies(const PipRequirement& needed, const Strings& extras) const {
  const auto holds = [&](const std::string& extra) {
    const auto [verdict, is_new] = m_verdicts.try_emplace({needed.marker(), extra});
    if (is_new) {
      verdict->second = marker_holds(needed, m_facts, m_python, extra) == true;
    }
    return verdict->second;
  };
  return extras.empty() ? holds("") : std::ranges::any_of(extras, holds);
}

void Dependencies::judge(const std::string& dependant, const PipRequirement& needed,
                         std::vector<UnmetDependency>& unmet) const {
  // conda's packages go by conda's own bounds, which are often wider than their wheels'.
  if (m_site.meets(needed) ||
      (m_site.is_from_conda(dependant) && m_site.is_from_conda(needed.name()))) {
    return;
  }
  if (std::ranges::none_of(unmet, [&](const UnmetDependency& each) {
        return each.dependant == dependant && each.requirement.name() == needed.name();
      })) {
    unmet.push_back({dependant, needed, m_site.version_of(needed.name())});
  }
}

Dependencies::Closure Dependencies::closure_of(const Strings& requirements, Extras extras) const {
  std::vector<PipRequirement> left;
  std::ranges::transform(requirements, std::back_inserter(left), PipRequirement::parse);
  std::erase_if(left, [&](const PipRequirement& each) {
    return marker_holds(each, m_facts, m_python) == false;
  });
  Closure closure;
  std::set<std::string> seen;
  while (!left.empty()) {
    const PipRequirement parent = left.back();
    left.pop_back();
    if (!m_site.folder_of(parent.name()) ||
        !seen.insert(parent.name() + " " + join(parent.extras(), ",")).second) {
      continue;
    }
    closure.installed.insert(parent.name());
    for (const auto& needed : m_site.requirements_of(parent.name())) {
      if (applies(needed, parent.extras()) ||
          (extras == Extras::all && contains(needed.marker(), "extra"))) {
        judge(parent.name(), needed, closure.unmet);
        left.push_back(needed);
      }
    }
  }
  return closure;
}

std::vector<UnmetDependency> Dependencies::unmet_outside(const PackageNames& names) const {
  std::vector<UnmetDependency> unmet;
  for (const auto& [name, version] : m_site.versions()) {
    if (names.contains(name)) {
      continue;
    }
    for (const auto& needed : m_site.requirements_of(name)) {
      if (applies(needed, {})) {
        judge(name, needed, unmet);
      }
    }
  }
  return unmet;
}

}  // namespace provision

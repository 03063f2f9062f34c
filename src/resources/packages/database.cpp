#include "resources/packages/database.hpp"

namespace provision::resources {

std::string PackageDatabase::canonical(const std::string& name) const {
  const size_t colon = name.find(':');
  const std::string architecture = colon == std::string::npos ? "" : name.substr(colon + 1);
  const bool native = architecture.empty() ||
                      architecture == (m_scheme == Scheme::rpm ? "noarch" : "all") ||
                      architecture == m_architecture;
  return native ? name.substr(0, colon) : name;
}

const InstalledPackage* PackageDatabase::find(const std::string& name) const {
  const auto found = m_packages.find(canonical(name));
  return found == m_packages.end() ? nullptr : &found->second;
}

bool PackageDatabase::is_provided(const std::string& name) const {
  return std::ranges::any_of(m_packages, [&](const auto& entry) {
    const InstalledPackage& package = entry.second;
    return package.installed && contains(package.provides, name) && provides(package, name);
  });
}

std::vector<const InstalledPackage*> PackageDatabase::matching(const std::string& glob) const {
  const std::string pattern = canonical(glob);
  if (pattern.find_first_of("*?") == std::string::npos) {
    const InstalledPackage* package = find(pattern);
    return package != nullptr ? std::vector{package} : std::vector<const InstalledPackage*>{};
  }
  std::vector<const InstalledPackage*> found;
  for (const auto& [name, package] : m_packages) {
    if (matches_glob(pattern, name)) {
      found.push_back(&package);
    }
  }
  return found;
}

std::set<std::string> PackageDatabase::with_dependencies(const Strings& globs) const {
  if (globs.empty()) {
    return {};
  }
  std::multimap<std::string, const InstalledPackage*> providers;
  for (const auto& [name, package] : m_packages) {
    if (!package.unpacked) {
      continue;
    }
    providers.emplace(name.substr(0, name.find(':')), &package);
    for (const auto& provided : names_in(package.provides)) {
      providers.emplace(provided, &package);
    }
  }
  std::vector<const InstalledPackage*> left;
  const auto want = [&](const std::string& name) {
    for (auto [each, end] = providers.equal_range(name); each != end; ++each) {
      left.push_back(each->second);
    }
  };
  for (const auto& glob : globs) {
    append(left, matching(glob));
    want(glob);
  }
  std::set<std::string> found;
  while (!left.empty()) {
    const InstalledPackage& package = *left.back();
    left.pop_back();
    if (found.insert(package.name).second && package.unpacked) {
      std::ranges::for_each(names_in(package.needs), want);
    }
  }
  return found;
}

std::set<std::string> PackageDatabase::brought_by(const Strings& names) const {
  std::set<std::string> brought = with_dependencies(names);
  Strings others;
  for (const auto& entry : m_packages) {
    const InstalledPackage& package = entry.second;
    const auto is_meant = [&](const std::string& wanted) {
      return wanted == package.name || (find(wanted) == nullptr && provides(package, wanted));
    };
    const bool is_chosen =
        m_scheme == Scheme::deb && !package.automatic && std::ranges::none_of(names, is_meant);
    if (!brought.contains(package.name) || is_chosen || package.essential) {
      others.push_back(package.name);
    }
  }
  for (const auto& name : with_dependencies(others)) {
    brought.erase(name);
  }
  return brought;
}

}  // namespace provision::resources

#include "packages/system/database.hpp"

namespace provision {

std::string PackageDatabase::canonical(const std::string& name) const {
  const size_t colon = name.find(':');
  const std::string architecture = colon == std::string::npos ? "" : name.substr(colon + 1);
  const bool native = architecture.empty() || architecture == m_traits.any_architecture ||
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

const PackageDatabase::Providers& PackageDatabase::providers() const {
  if (!m_providers.empty()) {
    return m_providers;
  }
  for (const auto& [name, package] : m_packages) {
    if (!package.unpacked) {
      continue;
    }
    m_providers.emplace(name.substr(0, name.find(':')), &package);
    for (const auto& provided : names_in(package.provides)) {
      m_providers.emplace(provided, &package);
    }
  }
  return m_providers;
}

std::string PackageDatabase::missing_dependency(const InstalledPackage& package) const {
  for (const auto& choice : firm_choices_in(package.needs)) {
    if (!choice.empty() && std::ranges::none_of(choice, [&](const std::string& name) {
          return providers().contains(name);
        })) {
      return choice.front();
    }
  }
  return {};
}

std::vector<Strings> PackageDatabase::choices_in(std::string_view needs) const {
  std::vector<Strings> choices;
  for (const auto& name : names_in(needs)) {
    choices.push_back({name});
  }
  return choices;
}

std::set<std::string> PackageDatabase::with_dependencies(const Strings& globs,
                                                         Recommends recommends) const {
  if (globs.empty()) {
    return {};
  }
  const Providers& by_name = providers();
  std::vector<const InstalledPackage*> left;
  const auto want = [&](const std::string& name) {
    for (auto [each, end] = by_name.equal_range(name); each != end; ++each) {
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
      if (recommends == Recommends::counted) {
        std::ranges::for_each(names_in(package.recommends), want);
      }
    }
  }
  return found;
}

std::set<std::string> PackageDatabase::brought_by(const Strings& names) const {
  std::set<std::string> brought = with_dependencies(names);
  std::vector<const InstalledPackage*> others;
  for (const auto& entry : m_packages) {
    const InstalledPackage& package = entry.second;
    const auto is_meant = [&](const std::string& wanted) {
      return wanted == package.name || (find(wanted) == nullptr && provides(package, wanted));
    };
    const bool is_chosen =
        m_traits.marks_automatic && !package.automatic && std::ranges::none_of(names, is_meant);
    if (!brought.contains(package.name) || is_chosen || package.essential) {
      others.push_back(&package);
      brought.erase(package.name);
    }
  }
  // A package is not counted if the rest of the system cannot do without it.
  const Providers& by_name = providers();
  while (!others.empty()) {
    const InstalledPackage& package = *others.back();
    others.pop_back();
    for (const auto& choice : choices_in(package.unpacked ? package.needs : "")) {
      std::vector<const InstalledPackage*> offered;
      for (const auto& name : choice) {
        for (auto [each, end] = by_name.equal_range(name); each != end; ++each) {
          offered.push_back(each->second);
        }
      }
      if (std::ranges::all_of(offered,
                              [&](const auto* each) { return brought.contains(each->name); })) {
        std::ranges::for_each(offered, [&](const auto* each) { brought.erase(each->name); });
        append(others, offered);
      }
    }
  }
  return brought;
}

}  // namespace provision

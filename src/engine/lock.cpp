#include "engine/lock.hpp"

#include "util/redact.hpp"

namespace provision {

const LockedPackage* LockedSet::find(const std::string& name) const {
  const auto found = std::ranges::find(packages, name, &LockedPackage::name);
  return found == packages.end() ? nullptr : &*found;
}

std::optional<Download> Lock::file_at(const std::string& url) const {
  auto found = files.find(hide_credentials(url));
  if (found == files.end()) {
    // Earlier releases also hid harmless parts, such as the value of `?author=`.
    found = std::ranges::find_if(files, [&](const auto& entry) {
      return hide_credentials(replace_all(entry.first, "***", "x")) != entry.first &&
             matches_glob(entry.first, url);
    });
  }
  if (found == files.end()) {
    return std::nullopt;
  }
  return Download{url, found->second.sha256, found->second.size};
}

std::optional<std::vector<LockedPackage>> Lock::packages_for(
    const std::string& step, std::string_view manager,
    const std::vector<PackageChange>& changes) const {
  std::vector<LockedPackage> packages;
  for (const auto& change : changes) {
    const LockedPackage* chosen = nullptr;
    for (const auto& [id, set] : sets) {
      const LockedPackage* each = set.find(change.name);
      if (set.manager != manager || (id != step && sets.contains(step)) || each == nullptr ||
          each->version != change.to || each->build != change.build) {
        continue;
      }
      if (chosen != nullptr && chosen->file.sha256 != each->file.sha256) {
        return std::nullopt;
      }
      chosen = each;
    }
    if (chosen != nullptr) {
      packages.push_back(*chosen);
    } else if (!change.removes()) {
      return std::nullopt;
    }
  }
  return packages;
}

}  // namespace provision

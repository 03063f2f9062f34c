#include "engine/locked.hpp"

#include <fmt/core.h>

#include "fetch/url.hpp"

namespace provision {

const LockedSet* locked_set(const Step& step, const Services& services) {
  if (services.lock == nullptr || step.takes_back) {
    return nullptr;
  }
  const auto found = services.lock->sets.find(step.id);
  return found == services.lock->sets.end() ? nullptr : &found->second;
}

PackageChange change_to(const LockedPackage& package, const std::string& from, Scheme scheme) {
  PackageChange change{package.name, from, package.version, package.build};
  change.lowers = is_downgrade(scheme, from, change.to);
  return change;
}

void add_locked(Step& step, const std::vector<LockedPackage>& packages, const Solution& solution,
                const Context& context) {
  // If the step already has a finding, that also explains the missing dependencies.
  const bool is_explained = step.changes();
  for (const auto& change : solution.changes) {
    if (change.removes() || (change.from.empty() && is_explained)) {
      continue;
    }
    step.found(change.from.empty() ? Action::create : Action::change,
               change.from.empty()
                   ? change.name + " is not installed"
                   : fmt::format("{} is {}, and the lock has {}", change.name, change.from,
                                 trim(change.to + " " + change.build)));
  }
  for (const auto& package : packages) {
    context.require_download(step, package.file);
    step.disk_bytes += step.downloads.back().size.value_or(0) * k_usual_growth;
  }
  step.notes.emplace_back("takes its packages from the lock, and asks no solver");
  if (!context.projection.command.empty()) {
    step.open_because = context.projection.command + " comes first, and may install some of them";
  }
}

std::vector<LockedPackage> packages_in(const LockedSet& set, const Solution& solution) {
  std::vector<LockedPackage> packages = set.packages;
  std::erase_if(packages, [&](const LockedPackage& package) {
    return std::ranges::count(solution.changes, package.name, &PackageChange::name) == 0;
  });
  return packages;
}

std::vector<Download> files_of(const std::vector<LockedPackage>& packages) {
  std::vector<Download> files;
  std::ranges::transform(packages, std::back_inserter(files), &LockedPackage::file);
  return files;
}

std::string file_name_of(const LockedPackage& package) {
  const Download& file = package.file;
  const std::string name = file.link.empty() ? fetch::display_name(file.url) : file.link;
  return replace_all(replace_all(name, "/", "_"), "\\", "_");
}

std::vector<Path> stage(const std::vector<LockedPackage>& packages,
                        std::string (*name_of)(const LockedPackage&), const User& user,
                        const Services& services) {
  const Path folder = services.tools.staging(user);
  std::vector<Path> paths;
  paths.reserve(packages.size());
  for (const auto& package : packages) {
    paths.push_back(services.tools.stage(
        user, folder, name_of(package), services.downloader.cache().place_of(package.file.sha256)));
  }
  return paths;
}

}  // namespace provision

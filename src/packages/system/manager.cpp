#include "packages/system/manager.hpp"

#include <fmt/core.h>

#include "packages/system/driver_release.hpp"
#include "packages/system/driver_swap.hpp"
#include "packages/system/package_goal.hpp"

namespace provision {

namespace {

// Packages that the recipe has already installed here must be locked too.
std::set<std::string> brought_by_recipe(const Goals& goals, Context& context) {
  Strings names;
  for (const auto& goal : goals) {
    const auto* packages = dynamic_cast<const PackageGoal*>(goal.get());
    for (const auto& request : packages != nullptr ? packages->named_transaction(context).requests
                                                   : std::vector<PackageRequest>{}) {
      if (!request.absent && !request.only_upgrade) {
        names.push_back(context.packages->canonical(request.name));
      }
    }
  }
  return context.packages->brought_by(names);
}

}  // namespace

const SystemPackageManager& system_manager(const Facts& facts) {
  return facts.package_manager == "dnf" || facts.package_manager == "yum" ? dnf_manager()
                                                                          : apt_manager();
}

std::shared_ptr<const PackageDatabase> read_packages(const Services& services) {
  return system_manager(services.machine.facts).read(services);
}

Footprint SystemPackageManager::footprint(const Transaction& /*transaction*/,
                                          const User& /*user*/) const {
  return {.folder = Path("/usr"), .keeps_downloads = false, .copies_downloads = true};
}

UndoData SystemPackageManager::undo_data(const Transaction& transaction) const {
  return undo_data_of(transaction.get<PackageTransaction>());
}

void SystemPackageManager::apply(const ChangePackages& change, const Job& job) const {
  const NewSigningKeys left_out_of_images(job);
  PackageTransaction transaction = change.transaction.get<PackageTransaction>();
  if (!change.forced || job.step.kind == k_repair) {
    install(transaction, change, job);
    return;
  }
  wait(job, job.lock_timeout);
  // An earlier step may have changed some of the packages since the plan.
  const auto now = read(job);
  std::erase_if(transaction.requests, [&](const PackageRequest& request) {
    const InstalledPackage* package = now->find(request.name);
    return package == nullptr || !package->unpacked || package->version != request.version;
  });
  if (!transaction.requests.empty()) {
    reinstall(transaction, job);
  }
}

Strings SystemPackageManager::requests(const Transaction& transaction) const {
  const auto& work = transaction.get<PackageTransaction>();
  Strings lines;
  for (const auto& request : work.requests) {
    if (request.absent) {
      continue;
    }
    Strings words{request.file ? "the file " + request.file->sha256.hex() : request.name,
                  request.version};
    words.push_back(request.module.empty() ? "" : "of " + request.module);
    words.push_back(request.never.empty() ? "" : "without " + join(request.never, " "));
    words.emplace_back(request.only_upgrade ? "if installed" : "");
    lines.push_back(join(split_words(join(words, " ")), " "));
  }
  const PackageOptions& options = work.options;
  if (!options.release.empty()) {
    lines.push_back("(from the release " + options.release + ")");
  }
  if (options.recommends) {
    lines.emplace_back(*options.recommends ? "(with recommends)" : "(without recommends)");
  }
  return lines;
}

LockedSet SystemPackageManager::lock(const Transaction& transaction, const Goal& goal,
                                     LockContext& context) const {
  std::vector<LockedPackage> locked;
  for (const auto& step : context.earlier) {
    if (&step.transaction.manager() == this) {
      append(locked, step.set.packages);
    }
  }
  Context& planning = context.context;
  LockedSet set = dynamic_cast<const PackageGoal&>(goal).lock(
      brought_by_recipe(context.goals, planning), locked, planning);
  for (const auto& package : set.packages) {
    const auto other = std::ranges::find(locked, package.name, &LockedPackage::name);
    if (other != locked.end()) {
      throw Error(fmt::format("an earlier step takes {} {}, and this one {}", package.name,
                              other->version, package.version),
                  "name that package, with its version, before both");
    }
  }
  append(locked, set.packages);
  for (const auto& request : transaction.get<PackageTransaction>().requests) {
    const InstalledPackage* package = planning.packages->find(request.name);
    if (!request.absent && !request.file && package != nullptr && package->installed &&
        std::ranges::count(locked, package->name, &LockedPackage::name) == 0) {
      set.presupposes.push_back(package->name);
    }
  }
  if (!set.presupposes.empty()) {
    planning.warnings.push_back(
        "the system that this was solved on needs these itself, so they are not locked: " +
        join(set.presupposes, ", "));
  }
  return set;
}

std::vector<InstalledItem> SystemPackageManager::installed(const Transaction& /*transaction*/,
                                                           const User& /*user*/,
                                                           const Services& services) const {
  const Facts& facts = services.machine.facts;
  const auto database = read(services);
  auto hashes = indexed_hashes(services);
  std::vector<InstalledItem> items;
  for (const InstalledPackage* package : database->matching("*")) {
    Strings versions = package->older_versions;
    versions.push_back(package->version);
    const std::string plain_name = package->name.substr(0, package->name.find(':'));
    for (const auto& version : package->unpacked ? versions : Strings{}) {
      items.push_back(
          {std::string(package_type()),
           package->name,
           version,
           {{"arch", package->architecture}, {"distro", facts.os + "-" + facts.release}},
           hashes[fmt::format("{}:{} {}", plain_name, package->architecture, version)],
           "index"});
    }
  }
  return items;
}

}  // namespace provision

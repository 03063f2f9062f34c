#pragma once

#include "engine/kind.hpp"
#include "engine/package_manager.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// This is the base of apt's and dnf's managers. Its transactions are PackageTransactions.
class SystemPackageManager : public PackageManager {
 public:
  [[nodiscard]] Footprint footprint(const Transaction& transaction, const User& user) const final;
  [[nodiscard]] UndoData undo_data(const Transaction& transaction) const final;
  void apply(const ChangePackages& change, const Job& job) const final;
  [[nodiscard]] Strings requests(const Transaction& transaction) const final;
  [[nodiscard]] LockedSet lock(const Transaction& transaction, const Goal& goal,
                               LockContext& context) const final;
  [[nodiscard]] std::vector<InstalledItem> installed(const Transaction& transaction,
                                                     const User& user,
                                                     const Services& services) const final;

  [[nodiscard]] virtual Scheme scheme() const = 0;
  // Returns the type of its packages in a package URL.
  [[nodiscard]] virtual std::string_view package_type() const = 0;
  // Returns whether it can enable a module's stream on that system.
  [[nodiscard]] virtual bool has_module_streams(const Facts& /*facts*/) const { return false; }
  // Returns whether the manager understands the keys that only apt has, such as `purge`.
  [[nodiscard]] virtual bool takes_apt_keys() const = 0;
  // Returns whether that file tells the manager where to find packages.
  [[nodiscard]] virtual bool reads(const Path& path) const = 0;
  [[nodiscard]] virtual std::shared_ptr<const PackageDatabase> read(
      const Services& services) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Goal> package_goal(
      PackageTransaction transaction) const = 0;
  [[nodiscard]] virtual Goals repository_goals(const Resource& resource,
                                               Setting& setting) const = 0;
  // Returns a goal that finishes what killed steps began, or null.
  [[nodiscard]] virtual std::unique_ptr<Goal> repair_goal(const Effects& /*effects*/,
                                                          const Services& /*services*/) const {
    return nullptr;
  }

 private:
  // It also finishes a killed run's work, if the change is forced.
  virtual void install(const PackageTransaction& transaction, const ChangePackages& change,
                       const Job& job) const = 0;
  // Installs each request's version again, and keeps its marks.
  virtual void reinstall(const PackageTransaction& transaction, const Job& job) const = 0;
  // Returns the hashes of package files that the indexes give, by "NAME:ARCH VERSION".
  [[nodiscard]] virtual std::map<std::string, std::string> indexed_hashes(
      const Services& /*services*/) const {
    return {};
  }
};

const SystemPackageManager& apt_manager();
const SystemPackageManager& dnf_manager();  // It drives yum too.
// Returns the manager of the machine with those facts.
const SystemPackageManager& system_manager(const Facts& facts);
std::shared_ptr<const PackageDatabase> read_packages(const Services& services);

}  // namespace provision

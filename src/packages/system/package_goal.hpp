#pragma once

#include "engine/goal.hpp"
#include "packages/system/locked_work.hpp"
#include "packages/system/lost_files.hpp"
#include "packages/system/manager.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// A PackageGoal is one transaction of the system's package manager. apt and dnf each derive one.
class PackageGoal : public Goal {
 public:
  PackageGoal(const SystemPackageManager& manager, PackageTransaction transaction)
      : m_manager(manager), m_transaction(std::move(transaction)) {}

  void absorb(const Goal& other) final;
  void plan(Step& step, Context& context) const final;
  void add_wants(Wants& wants) const final;
  // Returns the transaction with the names and versions of its package files filled in.
  [[nodiscard]] PackageTransaction named_transaction(Context& context) const;
  // Solves on top of the `earlier` steps' packages, as if what is `brought` were not installed.
  [[nodiscard]] virtual LockedSet lock(const std::set<std::string>& brought,
                                       const std::vector<LockedPackage>& earlier,
                                       Context& context) const = 0;
  std::vector<PackageRequest>& requests() { return m_transaction.requests; }
  // From now on, lost files count as drift. `removed` are globs on what the recipe itself deletes.
  void watch_files(std::vector<Path> removed) { m_removed = std::move(removed); }

 protected:
  struct Identity {
    std::string name;  // It ends in ":arch".
    std::string version;
  };

 private:
  // `file` is the path as the tools see it.
  [[nodiscard]] virtual Identity identify(const Path& file, const std::string& shown_as,
                                          const Context& context) const = 0;
  // It may add requests for what the work itself needs.
  [[nodiscard]] virtual PackageWork work_for(PackageTransaction& transaction,
                                             const Context& context) const = 0;
  // Returns whether the manager reads the file, but cannot be given its planned content.
  [[nodiscard]] virtual bool cannot_foresee(const Path& path, const ProjectedFile& file,
                                            const Facts& facts) const = 0;
  // Says why this user cannot run the solver. The text is empty if they can.
  [[nodiscard]] virtual std::string obstacle(const Machine& machine) const = 0;
  // Throws an Error for what no earlier step is likely to fix.
  virtual void require_sound(const Context& /*context*/) const {}
  [[nodiscard]] virtual PackageAnswer ask(const PackageTransaction& transaction,
                                          const PackageWork& work, Context& context) const = 0;
  [[nodiscard]] virtual PackageAnswer guess(const PackageTransaction& transaction,
                                            const PackageWork& work,
                                            const Context& context) const = 0;
  [[nodiscard]] virtual Strings locked_command(const PackageTransaction& transaction,
                                               const PackageWork& work,
                                               const Facts& facts) const = 0;
  // Returns the `replaced` packages that cannot be copied for undo. ask() must come first.
  [[nodiscard]] virtual Strings cannot_keep(const std::vector<PackageChange>& /*replaced*/,
                                            const Context& /*context*/) const {
    return {};
  }
  virtual void show_marks(Step& step, const PackageWork& work, Context& context) const = 0;
  [[nodiscard]] virtual FileLists files_of(const Strings& names, const Context& context) const = 0;
  // Returns whether the manager would not install that file of the package.
  [[nodiscard]] virtual bool leaves_out(const Path& /*path*/, const InstalledPackage& /*package*/,
                                        const Context& /*context*/) const {
    return false;
  }
  // Returns how to install each request's version again. With `asks`, it asks the manager, and
  // throws an Error if that cannot be done.
  [[nodiscard]] virtual PackageAnswer reinstall(const PackageTransaction& transaction, bool asks,
                                                Context& context) const = 0;

  void settle_upgrade(PackageTransaction& transaction, const Step& step, Context& context) const;
  void note_way_back(Step& step, const Solution& solution, bool has_asked, Context& context) const;
  void plan_changes(Step& step, Context& context, const PackageTransaction& transaction,
                    const PackageWork& work) const;
  [[nodiscard]] PackageTransaction find_lost_files(Step& step, const Context& context,
                                                   const PackageTransaction& transaction,
                                                   const PackageWork& work) const;
  void plan_reinstall(Step& step, Context& context, const PackageTransaction& again) const;
  void name_file(PackageRequest& request, const Download& download, const Context& context) const;
  [[nodiscard]] std::string doubt(const Context& context) const;
  PackageAnswer solve(Step& step, Context& context, const PackageTransaction& transaction,
                      const PackageWork& work) const;

  const SystemPackageManager& m_manager;
  PackageTransaction m_transaction;
  std::optional<std::vector<Path>> m_removed;
};

// Returns what the package steps among `steps` ask for.
std::vector<PackageRequest> requests_in(std::span<const Step> steps);

}  // namespace provision

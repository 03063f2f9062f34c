#pragma once

#include "engine/goal.hpp"
#include "packages/system/locked_work.hpp"
#include "packages/system/lost_files.hpp"
#include "packages/system/manager.hpp"
#include "packages/system/transaction.hpp"

namespace provision {

// One transaction of the system's package manager. Each family of managers fills in the rest.
class PackageGoal : public Goal {
 public:
  PackageGoal(const SystemPackageManager& manager, PackageTransaction transaction)
      : m_manager(manager), m_transaction(std::move(transaction)) {}

  void absorb(const Goal& other) final;
  void plan(Step& step, Context& context) const final;
  void add_wants(Wants& wants) const final;
  // With the names and versions of its package files.
  [[nodiscard]] PackageTransaction named_transaction(Context& context) const;
  // Solves on top of the `earlier` steps' packages, as if what is `brought` were not installed.
  [[nodiscard]] virtual LockedSet lock(const std::set<std::string>& brought,
                                       const std::vector<LockedPackage>& earlier,
                                       Context& context) const = 0;
  std::vector<PackageRequest>& requests() { return m_transaction.requests; }
  // Makes packages that have lost files drift. `removed` are globs on what the recipe itself
  // deletes.
  void watch_files(std::vector<Path> removed) { m_removed = std::move(removed); }

 protected:
  struct Identity {
    std::string name;  // With ":arch".
    std::string version;
  };

 private:
  // `file` is as programs on the tool environment see it.
  [[nodiscard]] virtual Identity identify(const Path& file, const std::string& shown_as,
                                          const Context& context) const = 0;
  // May add requests for what the work itself needs.
  [[nodiscard]] virtual PackageWork work_for(PackageTransaction& transaction,
                                             const Context& context) const = 0;
  // Whether the manager reads a file, and yet cannot be shown it as planned.
  [[nodiscard]] virtual bool cannot_foresee(const Path& path, const ProjectedFile& file,
                                            const Facts& facts) const = 0;
  // Why this user cannot run the solver; empty if they can.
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
  // Those of the `replaced` packages that no copy can be made of, once the solver has been asked.
  [[nodiscard]] virtual Strings cannot_keep(const std::vector<PackageChange>& /*replaced*/,
                                            const Context& /*context*/) const {
    return {};
  }
  virtual void show_marks(Step& step, const PackageWork& work, Context& context) const = 0;
  [[nodiscard]] virtual FileLists files_of(const Strings& names, const Context& context) const = 0;
  // Whether the manager would not install that file of the package.
  [[nodiscard]] virtual bool leaves_out(const Path& /*path*/, const InstalledPackage& /*package*/,
                                        const Context& /*context*/) const {
    return false;
  }
  // Of installing each request's version again. If it `asks`, it throws an Error where that cannot
  // be done.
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

// What the package steps among `steps` ask for.
std::vector<PackageRequest> requests_in(std::span<const Step> steps);

}  // namespace provision

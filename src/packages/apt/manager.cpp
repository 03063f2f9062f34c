#include <fmt/core.h>

#include "engine/locked.hpp"
#include "packages/apt/apply.hpp"
#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/lock.hpp"
#include "packages/apt/setup.hpp"
#include "packages/apt/solver.hpp"
#include "packages/apt/sources.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/system/repository.hpp"

namespace provision {
namespace {

class AptGoal final : public PackageGoal {
 public:
  using PackageGoal::PackageGoal;

  [[nodiscard]] LockedSet lock(const std::set<std::string>& brought,
                               const std::vector<LockedPackage>& /*earlier*/,
                               Context& context) const override {
    return lock_with_apt(named_transaction(context), brought, context);
  }

 private:
  [[nodiscard]] Identity identify(const Path& file, const std::string& shown_as,
                                  const Context& context) const override {
    const CommandResult result =
        context.tools.probe({{"dpkg-deb", "--field", file.str()}}, outline.user);
    if (!result.ok()) {
      throw failure_of("dpkg-deb", result, "is " + shown_as + " a Debian package?");
    }
    return {fmt::format("{}:{}", control_field(result.out, "Package"),
                        control_field(result.out, "Architecture")),
            std::string(control_field(result.out, "Version"))};
  }

  [[nodiscard]] PackageWork work_for(PackageTransaction& transaction,
                                     const Context& context) const override {
    return assess(transaction, *context.packages);
  }

  [[nodiscard]] bool cannot_foresee(const Path& path, const ProjectedFile& file,
                                    const Facts& /*facts*/) const override {
    return path.is_within(Path("/etc/apt")) &&
           (!is_copied_for_apt(path) || (file.hash && !file.content));
  }

  [[nodiscard]] std::string obstacle(const Machine& machine) const override {
    return machine.is_tree() && !machine.self.is_root() ? "only root can run a tree's apt" : "";
  }

  void require_sound(const Context& context) const override {
    require_no_clash(read_sources(context.files(outline.user)));
  }

  [[nodiscard]] PackageAnswer ask(const PackageTransaction& transaction, const PackageWork& work,
                                  Context& context) const override {
    append(context.warnings,
           set_up_apt(context.files(outline.user), context,
                      transaction.options.files_only ? AptUse::files_only : AptUse::solving));
    context.events(Notice{"solving with apt"});
    return solve_apt(transaction, work, *context.packages, context);
  }

  [[nodiscard]] PackageAnswer guess(const PackageTransaction& transaction, const PackageWork& work,
                                    const Context& /*context*/) const override {
    return {.command = open_apt_command(transaction, work), .work = work};
  }

  [[nodiscard]] Strings locked_command(const PackageTransaction& transaction,
                                       const PackageWork& work,
                                       const Facts& /*facts*/) const override {
    return locked_apt_command({fmt::format("{}/*.deb", k_locked_folder)}, transaction.options,
                              work);
  }

  [[nodiscard]] Strings cannot_keep(const std::vector<PackageChange>& replaced,
                                    const Context& context) const override {
    Strings damaged;
    for (const auto& change : replaced) {
      const InstalledPackage* package = context.packages->find(change.name);
      if (package != nullptr && !is_kept(change, context.state) &&
          has_lost_files(*package, *context.packages, context.machine.files(outline.user))) {
        damaged.push_back(change.name + " " + change.from);
      }
    }
    return damaged;
  }

  void show_marks(Step& step, const PackageWork& work, Context& /*context*/) const override {
    append(step.commands, mark_commands(work));
  }

  [[nodiscard]] FileLists files_of(const Strings& names, const Context& context) const override {
    return dpkg_file_lists(names, context.machine.deep, *context.packages,
                           context.machine.files(outline.user));
  }

  [[nodiscard]] bool leaves_out(const Path& path, const InstalledPackage& package,
                                const Context& context) const override {
    return dpkg_leaves_out(path, package, context.machine.files(outline.user));
  }

  [[nodiscard]] PackageAnswer reinstall(const PackageTransaction& transaction, bool asks,
                                        Context& context) const override {
    return asks ? solve_apt_reinstall(transaction, context.files(outline.user), context)
                : PackageAnswer{.command = apt_reinstall_command(transaction)};
  }
};

class AptManager final : public SystemPackageManager {
 public:
  [[nodiscard]] std::string_view name() const override { return "apt"; }
  [[nodiscard]] Scheme scheme() const override { return Scheme::deb; }
  [[nodiscard]] std::string_view package_type() const override { return "deb"; }
  [[nodiscard]] bool takes_apt_keys() const override { return true; }
  [[nodiscard]] bool reads(const Path& path) const override {
    return path.is_within(Path("/etc/apt"));
  }
  [[nodiscard]] std::shared_ptr<const PackageDatabase> read(
      const Services& services) const override {
    return std::make_shared<DpkgDatabase>(services.machine.files(services.machine.self));
  }
  [[nodiscard]] std::unique_ptr<Goal> package_goal(PackageTransaction transaction) const override {
    return std::make_unique<AptGoal>(*this, std::move(transaction));
  }
  [[nodiscard]] Goals repository_goals(const Resource& resource, Setting& setting) const override {
    return apt_repository_goals(resource, setting);
  }
  void wait(const Services& services, std::chrono::seconds timeout) const override {
    wait_for_dpkg(services, timeout);
  }
  [[nodiscard]] std::unique_ptr<Goal> repair_goal(const Effects& effects,
                                                  const Services& services) const override {
    return dpkg_repair(effects, services);
  }

 private:
  void install(const PackageTransaction& transaction, const ChangePackages& change,
               const Job& job) const override {
    (change.forced ? finish_with_apt : perform_with_apt)(transaction, change.shown, job);
  }
  void reinstall(const PackageTransaction& transaction, const Job& job) const override {
    reinstall_with_apt(transaction, job);
  }

  // dpkg keeps no hash of a .deb, but apt's indexes have those that are still on offer.
  [[nodiscard]] std::map<std::string, std::string> indexed_hashes(
      const Services& services) const override {
    std::map<std::string, std::string> hashes;
    const auto read_lists = [&](const host::FileView& files, const Path& folder) {
      for (const auto& name : files.list(folder)) {
        const std::string index =
            name.ends_with("_Packages") ? files.read(folder / name).value_or("") : "";
        for (const auto paragraph : paragraphs_of(index)) {
          hashes[full_name(paragraph).append(" ").append(control_field(paragraph, "Version"))] =
              control_field(paragraph, "SHA256");
        }
      }
    };
    read_lists(services.machine.files(services.machine.self), Path("/var/lib/apt/lists"));
    ToolEnvironment& tools = services.tools;
    tools.let_others_pass("apt");
    read_lists(host::Files(), tools.on_this_machine(tools.cache(services.machine.self, "apt")) /
                                  services.state.path().name() / "lists");
    return hashes;
  }
};

}  // namespace

const SystemPackageManager& apt_manager() {
  static const AptManager k_manager;
  return k_manager;
}

}  // namespace provision

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "engine/locked.hpp"
#include "packages/dnf/apply.hpp"
#include "packages/dnf/lock.hpp"
#include "packages/dnf/setup.hpp"
#include "packages/dnf/solver.hpp"
#include "packages/system/origins.hpp"
#include "packages/system/package.hpp"
#include "packages/system/package_goal.hpp"
#include "packages/system/repository.hpp"

namespace provision {
namespace {

const RpmDatabase& installed_in(const Context& context) {
  return dynamic_cast<const RpmDatabase&>(*context.packages);
}

bool needs_locks(const PackageRequest& request) {
  return request.hold == true && !request.absent;
}

bool is_requested(const std::string& name, std::span<const Step> steps) {
  return std::ranges::count(requests_in(steps), name, &PackageRequest::name) > 0;
}

class RpmGoal final : public PackageGoal {
 public:
  using PackageGoal::PackageGoal;

  [[nodiscard]] LockedSet lock(const std::set<std::string>& brought,
                               const std::vector<LockedPackage>& earlier,
                               Context& context) const override {
    PackageTransaction transaction = named_transaction(context);
    add_lock_plugin(transaction, context);
    return lock_with_dnf(transaction, brought, earlier, installed_in(context), context);
  }

 private:
  [[nodiscard]] Identity identify(const Path& file, const std::string& shown_as,
                                  const Context& context) const override {
    const RpmBuild build = identify_rpm(file, shown_as, context.tools);
    return {build.name + ":" + build.architecture, build.version};
  }

  void add_lock_plugin(PackageTransaction& transaction, const Context& context) const {
    const RpmTool tool = rpm_tool(context.machine.facts);
    const ProjectedView files = context.files(outline.user);
    if (std::ranges::any_of(transaction.requests, needs_locks)) {
      const VersionLocks locks(tool, files);
      locks.require_in_force();
      if (!locks.has_plugin() && !is_requested(tool.lock_plugin, context.earlier) &&
          request_for(tool.lock_plugin, transaction, *context.packages) == nullptr) {
        transaction.requests.push_back({.name = tool.lock_plugin, .position = outline.position});
      }
    }
  }

  [[nodiscard]] PackageWork work_for(PackageTransaction& transaction,
                                     const Context& context) const override {
    add_lock_plugin(transaction, context);
    return assess_rpm(transaction, installed_in(context), context.files(outline.user));
  }

  [[nodiscard]] bool cannot_foresee(const Path& path, const ProjectedFile& file,
                                    const Facts& facts) const override {
    return is_read_by_rpm(path) &&
           (!is_copied_for_rpm(path, rpm_tool(facts)) || (file.hash && !file.content));
  }

  [[nodiscard]] std::string obstacle(const Machine& machine) const override {
    return machine.self.is_root() ? "" : "only root can ask " + machine.facts.package_manager;
  }

  [[nodiscard]] PackageAnswer ask(const PackageTransaction& transaction, const PackageWork& work,
                                  Context& context) const override {
    const RpmDatabase& installed = installed_in(context);
    append(context.warnings, set_up_rpm(transaction.options, locks_for(transaction, installed),
                                        context.files(outline.user), context));
    context.events(Notice{"solving with " + context.machine.facts.package_manager});
    return solve_rpm(transaction, work, installed, context);
  }

  [[nodiscard]] PackageAnswer guess(const PackageTransaction& transaction, const PackageWork& work,
                                    const Context& context) const override {
    return open_rpm_answer(transaction, work, installed_in(context),
                           rpm_tool(context.machine.facts));
  }

  [[nodiscard]] Strings locked_command(const PackageTransaction& /*transaction*/,
                                       const PackageWork& work, const Facts& facts) const override {
    return locked_rpm_order({fmt::format("{}/*.rpm", k_locked_folder)}, work)
        .command(rpm_tool(facts), RpmRun::real);
  }

  [[nodiscard]] Strings cannot_keep(const std::vector<PackageChange>& replaced,
                                    const Context& context) const override {
    std::vector<PackageChange> unkept = replaced;
    std::erase_if(unkept, [&](const auto& change) { return is_kept(change, context.state); });
    return rpms_not_offered(unkept, installed_in(context), context);
  }

  void show_marks(Step& step, const PackageWork& work, Context& context) const override {
    for (const auto& [verb, names] :
         {std::pair{"unlocks", work.unhold}, std::pair{"locks", work.hold}}) {
      if (!names.empty()) {
        step.notes.push_back(fmt::format("{} {} in {}", verb, join(names, ", "),
                                         installed_in(context).locks().path().str()));
      }
    }
  }

  [[nodiscard]] FileLists files_of(const Strings& names, const Context& context) const override {
    return installed_in(context).files_of(names, context.tools);
  }

  [[nodiscard]] PackageAnswer reinstall(const PackageTransaction& transaction, bool asks,
                                        Context& context) const override {
    const RpmDatabase& installed = installed_in(context);
    return asks ? solve_rpm_reinstall(transaction, installed, context.files(outline.user), context)
                : PackageAnswer{.command = rpm_reinstall_command(transaction, installed,
                                                                 rpm_tool(context.machine.facts))};
  }
};

class DnfManager final : public SystemPackageManager {
 public:
  [[nodiscard]] std::string_view name() const override { return "dnf"; }
  [[nodiscard]] Scheme scheme() const override { return Scheme::rpm; }
  [[nodiscard]] std::string_view package_type() const override { return "rpm"; }
  [[nodiscard]] bool has_module_streams(const Facts& facts) const override {
    return !facts.dnf5 && facts.package_manager != "yum";
  }
  [[nodiscard]] bool takes_apt_keys() const override { return false; }
  [[nodiscard]] bool reads(const Path& path) const override { return is_read_by_rpm(path); }
  [[nodiscard]] std::shared_ptr<const PackageDatabase> read(
      const Services& services) const override {
    return std::make_shared<RpmDatabase>(services.machine.files(services.machine.self),
                                         services.tools);
  }
  [[nodiscard]] std::unique_ptr<Goal> package_goal(PackageTransaction transaction) const override {
    return std::make_unique<RpmGoal>(*this, std::move(transaction));
  }
  [[nodiscard]] Goals repository_goals(const Resource& resource, Setting& setting) const override {
    return rpm_repository_goals(resource, setting);
  }
  void wait(const Services& services, std::chrono::seconds timeout) const override {
    wait_for_rpm(services, timeout);
  }

 private:
  void install(const PackageTransaction& transaction, const ChangePackages& change,
               const Job& job) const override {
    perform_with_rpm(transaction, change.shown, job);
  }
  void reinstall(const PackageTransaction& transaction, const Job& job) const override {
    reinstall_with_rpm(transaction, job);
  }
};

}  // namespace

const SystemPackageManager& dnf_manager() {
  static const DnfManager k_manager;
  return k_manager;
}

Goals rpm_repository_goals(const Resource& resource, Setting& setting) {
  const Value& keys = resource.keys;
  refuse_apt_keys(keys, {"suite", "components", "components_of", "architectures", "pin", "refresh"},
                  setting.machine);
  const std::string& name = keys["name"].text;
  if (name == "main") {
    throw Error("dnf and yum keep the name 'main' for themselves", "choose another name",
                keys["name"].position);
  }
  const Path definition = Path("/etc/yum.repos.d") / (name + ".repo");
  const Path keyring = Path("/etc/pki/rpm-gpg") / ("provision-" + name + ".asc");
  auto goal = std::make_unique<RepositoryGoal>("repository " + name, setting.machine.self);
  if (resource.is_absent()) {
    goal->add(RemovePath{definition});
    goal->add(RemovePath{keyring});
    return only(std::move(goal));
  }

  goal->trust(signing_key_of(resource, keyring, KeyForm::armoured));
  goal->replaces = keys["replaces"].texts();
  // A comma would start a second address.
  const std::string text =
      fmt::format("{0}[{1}]\nname={1}\nbaseurl={2}\nenabled=1\ngpgcheck=1\ngpgkey=file://{3}\n",
                  k_written_by, name, replace_all(keys["url"].text, ",", "%2C"), keyring.str());
  const std::string only_these =
      keys.has("packages") ? "includepkgs=" + join(keys["packages"].texts(), ",") + "\n" : "";
  goal->add(WriteFile{definition, text + only_these, attributes_of(keys)});
  return only(std::move(goal));
}

}  // namespace provision

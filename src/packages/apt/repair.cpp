// This goal finishes what a killed dpkg has left.

#include <fmt/core.h>

#include "packages/apt/apply.hpp"
#include "packages/apt/setup.hpp"
#include "packages/system/manager.hpp"
#include "packages/system/undo.hpp"

namespace provision {

namespace {

class DpkgRepair final : public Goal {
 public:
  DpkgRepair(ChangePackages change, Strings findings)
      : m_change(std::move(change)), m_findings(std::move(findings)) {
    outline.title = "dpkg's interrupted work";
  }

  void plan(Step& step, Context& context) const override {
    for (const auto& finding : m_findings) {
      step.found(Action::run, finding);
    }
    step.needs_root = true;
    step.open_because = "what is left of it shows only once dpkg has run";
    step.commands.push_back({"dpkg", "--configure", "--pending"});
    step.notes.emplace_back("apt then does what is left of the changes that it had begun");
    step.operations.emplace_back(m_change);
    context.projection.unknown.push_back({Path("/var/lib"), cause_of(step)});
  }

 private:
  ChangePackages m_change;
  Strings m_findings;
};

}  // namespace

std::unique_ptr<Goal> dpkg_repair(const Effects& unfinished_effects, const Services& services) {
  const auto histories = histories_of(unfinished_effects);
  if (histories.empty()) {
    return nullptr;
  }
  const auto installed = read_packages(services);
  PackageTransaction transaction;
  Solution solution;
  Strings findings;
  size_t reached = 0;
  for (const auto& [name, history] : histories) {
    const InstalledPackage* now = installed->find(name);
    const std::string state = now != nullptr && now->unpacked ? now->version : "";
    // A package that someone has changed since is left alone.
    if (history.version == nullptr || (!state.empty() && !history.version->accounts_for(state))) {
      continue;
    }
    const Effect& effect = *history.version;
    solution.changes.push_back({name, effect.before, effect.after});
    transaction.requests.push_back(
        {.name = name,
         .file = effect.detail.empty()
                     ? std::nullopt
                     : std::optional(Download{name, Sha256::parse(effect.detail)}),
         .absent = effect.after.empty(),
         .automatic = history.automatic != nullptr && !history.automatic->after.empty()});
    reached += state == effect.after ? 1 : 0;
  }
  const host::FileView& files = services.machine.files(services.machine.self);
  if (reached > 0) {
    findings.push_back(fmt::format("apt was stopped at {} of its {}", reached,
                                   count_of(solution.changes.size(), "package")));
  }
  if (!files.list(Path("/var/lib/dpkg/updates")).empty()) {
    findings.emplace_back("dpkg was interrupted");
  }
  for (const InstalledPackage* package : installed->matching("*")) {
    if (package->half_done) {
      findings.push_back(package->name + " is half installed");
    }
  }
  if (files.read(k_service_policy) == k_no_services || files.inspect(k_saved_policy).exists()) {
    findings.emplace_back("packages are still kept from starting services");
  }
  if (findings.empty()) {
    return nullptr;
  }
  return std::make_unique<DpkgRepair>(ChangePackages{{apt_manager(), transaction}, solution, true},
                                      findings);
}

}  // namespace provision

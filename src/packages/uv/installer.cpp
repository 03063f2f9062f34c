#include "packages/uv/installer.hpp"

#include <fmt/core.h>

#include "packages/conda/lookup.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/files.hpp"
#include "packages/pip/goal.hpp"
#include "packages/pip/wheels.hpp"
#include "packages/uv/builds.hpp"
#include "packages/uv/sizes.hpp"
#include "packages/uv/solver.hpp"
#include "packages/uv/transaction.hpp"
#include "packages/uv/venv.hpp"
#include "util/version_range.hpp"

namespace provision {

namespace {

// A file that is edited in one environment changes in the cache too, since the two are one file.
// uv unpacked the wheel's WHEEL with the others, so only a newer file can have been edited.
bool differs_from_its_wheel(const SitePackages& site, const std::string& name) {
  const Path folder = site.folder_of(name).value_or(Path());
  const uint64_t unpacked = site.files().inspect(folder / "WHEEL").written;
  const auto record = site.record_of(name);
  Strings paths;
  std::ranges::transform(record, std::back_inserter(paths), &RecordedFile::path);
  const auto states = site.files().inspect_each(folder.parent(), paths);
  bool is_doubtful = record.empty();
  for (size_t i = 0; i < paths.size(); ++i) {
    const bool is_wheels = !paths[i].starts_with("..") && !paths[i].starts_with(folder.name());
    is_doubtful = is_doubtful || !states[i].exists() || (is_wheels && states[i].written > unpacked);
  }
  return is_doubtful &&
         (lost_file_of(site, name, true) ||
          std::ranges::any_of(edited_files_of(site, name, "WHEEL"), [&](const Path& file) {
            return site.files().inspect(file).written > unpacked;
          }));
}

class UvInstaller final : public WheelInstaller {
 public:
  UvInstaller(std::shared_ptr<Uv> uv, bool stands_for_pip)
      : m_uv(std::move(uv)), m_stands_for_pip(stands_for_pip) {}

  [[nodiscard]] std::string name() const override { return "uv"; }
  [[nodiscard]] Strings platform_flags(const Services& services) const override {
    return uv_platform_flags(services);
  }
  [[nodiscard]] bool takes_sources_for_platform() const override { return true; }
  [[nodiscard]] bool unpacks() const override { return true; }
  [[nodiscard]] bool is_optional() const override { return m_stands_for_pip; }

  [[nodiscard]] Strings start(const std::string& verb, const Path& python) const override {
    return {"uv", "pip", verb, "--python", python.str()};
  }

  [[nodiscard]] Command command(Strings arguments, const PipTransaction& transaction,
                                Sources sources, const User& user,
                                const Services& services) const override {
    const Machine& machine = services.machine;
    const bool installs = includes(arguments, "install") && !includes(arguments, "--target") &&
                          !includes(arguments, "--prefix");
    Command result = uv_command(std::move(arguments), transaction,
                                run_for(transaction, machine.files(user), sources, user, services));
    // Those who cannot write there would compile each module at each start.
    if (installs && !machine.is_in_home(transaction.python)) {
      result.environment["UV_COMPILE_BYTECODE"] = "1";
    }
    if (installs && transaction.directory &&
        machine.files(user).follow(*transaction.directory).exists()) {
      result.directory = transaction.directory;
    }
    return result;
  }

  [[nodiscard]] IndexSettings settings(const Path& python, const host::FileView& files,
                                       const User& user, const Services& services) const override {
    const IndexSettings pips = WheelInstaller::settings(python, files, user, services);
    return m_stands_for_pip ? pips : with_uv_settings(pips, files, user);
  }

  void require_suited(const WheelRequest& request, const std::string& python) const override {
    const std::string& range = m_uv->release().pythons;
    if (!VersionRange::parse(Scheme::dotted, range)
             .contains(Version::parse(Scheme::dotted, series_of({python})))) {
      throw Error(fmt::format("uv supports Python {}, and this is {}", range, python));
    }
    uv_program(request.transaction, followed_run(request));
  }

  [[nodiscard]] std::optional<PipOutcome> solve(const WheelRequest& request) const override {
    return solve_with_uv(request, followed_run(request));
  }

  [[nodiscard]] std::vector<ChosenFile> choose_files(const WheelRequest& request,
                                                     bool /*is_new*/) const override {
    return lock_with_uv(request,
                        run_for(request.transaction, request.services.machine.files(request.user),
                                Sources::recipe_only, request.user, request.services));
  }

  // The batch goes to the cache on the way, where the step that follows finds it.
  CommandResult try_batch(const PipBatch& batch, const std::optional<PythonBuild>& python,
                          const User& user, const Services& services,
                          std::map<std::string, Strings>* needs) const override {
    const Path folder = trial_folder(user, services.tools);
    const SitePackages site(services.machine.files(user), batch.transaction, user);
    CommandResult result = probe_batch(batch, "install", {"--target", folder.str()}, python, user,
                                       services, [&](Command& command) {
                                         if (batch.is_build) {
                                           watch_builds(command, site, user, services.tools);
                                         }
                                       });
    // Its source is there, and the step will build it against the packages that come back.
    if (batch.is_build && needs_environment(result)) {
      return {};
    }
    const host::Files files = host::Files(services.tools.on_this_machine(folder)).as(user);
    const SitePackages trial(files, Path());
    for (const auto& change : batch.solution.changes) {
      // A folder may hold another version by now.
      if (result.ok() && trial.version_of(change.name) != change.to) {
        result.exit_code = 1;
      }
      for (const auto& needed :
           needs != nullptr ? trial.requirements_of(change.name) : std::vector<PipRequirement>{}) {
        (*needs)[change.name].push_back(needed.str());
      }
    }
    return result;
  }

  [[nodiscard]] Strings fetch_arguments(const PipBatch& batch,
                                        const std::optional<PythonBuild>& /*python*/,
                                        const Path& folder, ToolEnvironment& tools) const override {
    Strings arguments = batch_arguments(batch, "install", tools);
    append(arguments, {"--target", folder.str()});
    return arguments;
  }

  void build(const PipBatch& batch, const Job& job) const override { build_with_uv(batch, job); }

  void measure(PipOutcome& outcome, const WheelRequest& request) const override {
    measure_for_uv(outcome, request.site.destination(),
                   run_for(request.transaction, request.site.files(), Sources::usual, request.user,
                           request.services));
  }

  void finish(const PipTransaction& transaction, const Solution& solution,
              const Job& job) const override {
    const SitePackages site(job.files, transaction, job.step.user);
    Solution spoilt;
    Strings clean{"uv", "cache", "clean"};
    for (const auto& change : solution.changes) {
      if (site.is_from_an_index(change.name) && differs_from_its_wheel(site, change.name)) {
        job.events(Notice{"uv's cached copy of " + change.name +
                          " has been changed, so it is fetched again"});
        spoilt.changes.push_back(change);
        clean.push_back(change.name);
      }
    }
    if (!spoilt.changes.empty()) {
      run_pip(clean, transaction, job);
      Wheels(transaction, spoilt, std::nullopt, job).install();
    }
  }

  [[nodiscard]] std::optional<Path> stand_in(const Path& python, const User& user,
                                             const Context& context) const override {
    return trial_of_planned_venv(python, user, context);
  }

  // pip is there to undo or repair a step that it could have done itself.
  void add_undo_data(const PipTransaction& transaction, UndoData& data) const override {
    const bool builds = std::ranges::any_of(
        transaction.sources, [](const auto& each) { return is_source_build(each.second); });
    if (!m_stands_for_pip || builds || !transaction.direct.empty()) {
      m_uv->add_undo_data(data);
    }
  }

 private:
  [[nodiscard]] UvRun run_for(const PipTransaction& transaction, const host::FileView& files,
                              Sources sources, const User& user, const Services& services) const {
    return {*m_uv,   settings(transaction.python, files, user, services),
            user,    services,
            sources, m_stands_for_pip};
  }

  // Throws an Error if uv stands for pip, and would not heed all of pip's settings.
  [[nodiscard]] UvRun followed_run(const WheelRequest& request) const {
    UvRun run = run_for(request.transaction, request.site.files(), Sources::usual, request.user,
                        request.services);
    if (m_stands_for_pip && !run.settings.others.empty()) {
      throw Error("uv cannot follow pip's setting " + run.settings.others.front());
    }
    require_one_set_of_indexes(request.transaction, run.settings);
    return run;
  }

  std::shared_ptr<Uv> m_uv;
  bool m_stands_for_pip;
};

std::shared_ptr<const WheelInstaller> installer_for(const PipTransaction& pip, const Goal& goal,
                                                    Setting& setting) {
  const Machine& machine = setting.machine;
  const auto uv = uv_of(setting);
  const Path prefix = prefix_of(pip.python);
  const bool needs_pip = pip.user_site || includes(pip.options, "--prefer-binary");
  if (machine.facts.is_windows()) {
    return nullptr;
  }
  const host::FileView& files = machine.files(goal.outline.user);
  if (setting.claimed.contains(venv_claim(prefix)) || lacks_pip(files, prefix, goal.outline.user)) {
    if (needs_pip) {
      throw Error("uv installs in this environment, and has neither `user` nor --prefer-binary",
                  "leave that out", goal.outline.position);
    }
    return std::make_shared<UvInstaller>(uv, false);
  }
  const bool is_condas =
      setting.claimed.contains(conda_claim(prefix)) || is_conda_environment(files, prefix);
  return is_condas && !needs_pip ? std::make_shared<UvInstaller>(uv, true) : nullptr;
}

}  // namespace

void give_pip_steps_to_uv(const Goals& goals, Setting& setting) {
  choose_installers(goals, [&](const PipTransaction& pip, const Goal& goal) {
    return installer_for(pip, goal, setting);
  });
}

std::shared_ptr<const WheelInstaller> uv_installer_of(const Origin& origin) {
  const auto uv = Uv::from(origin);
  return uv ? std::make_shared<UvInstaller>(uv, false) : nullptr;
}

}  // namespace provision

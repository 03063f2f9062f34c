// Performs pip's steps. Wheels may share files, as NVIDIA's for two CUDA releases do, and pip
// deletes such a file with either of them.

#include "packages/python/apply.hpp"

#include "engine/locked.hpp"
#include "packages/pip/direct.hpp"
#include "packages/pip/lock.hpp"
#include "packages/pip/pinned.hpp"
#include "packages/pip/solver.hpp"
#include "packages/pip/stray_files.hpp"
#include "packages/pip/wheels.hpp"
#include "packages/python/damage.hpp"

namespace provision {
namespace {

class PipRun {
 public:
  PipRun(const PipTransaction& transaction, const Solution& solution, bool forced, const Job& job)
      : m_transaction(transaction),
        m_solution(solution),
        m_forced(forced),
        m_job(job),
        m_site(job.files, transaction, job.step.user),
        m_effects(pip_effects(transaction, job)) {
    for (const auto& change : solution.changes) {
      const auto metadata = m_site.folder_of(change.name);
      // pip cannot do without itself, and only hides a package that lies outside its folder.
      if (change.removes() ||
          (metadata && change.from != change.to && change.name != "pip" && !is_built(change.name) &&
           metadata->is_within(m_site.destination().parent()))) {
        m_leaving.changes.push_back({change.name, change.from});
      }
    }
    find_shared_files();
    // A repair meets the files of a killed run, and an egg has no record of its own.
    if (!forced && !transaction.python.is_windows() &&
        std::ranges::none_of(m_leaving.changes, [&](const PackageChange& change) {
          return m_site.record_of(change.name).empty();
        })) {
      m_strays = stray_files(m_site);
    }
  }

  void run() {
    const auto batches = batches_of(m_transaction, m_solution);
    const bool removes = std::ranges::any_of(m_solution.changes, &PackageChange::removes);
    // Fetching first costs an installer that unpacks next to nothing, and protects what works now.
    const bool checks_first = m_job.wheel_check && !m_forced && !m_leaving.changes.empty() &&
                              installer_of(m_transaction).unpacks();
    if (removes || checks_first || !m_shared.empty() || !m_strays.empty() ||
        std::ranges::count_if(batches, std::not_fn(stands_alone)) > 1 || batches.empty() ||
        is_locked_for_pip(m_solution, m_job)) {
      remove_then_install();
    } else {
      install(batches);
    }
    installer_of(m_transaction).finish(m_transaction, m_solution, m_job);
    remove_emptied_metadata();
    settle_with_pip(m_effects, m_transaction, m_job);
  }

 private:
  // The former version stays until the new one has been built.
  [[nodiscard]] bool is_built(const std::string& name) const {
    const auto source = m_transaction.sources.find(name);
    return source != m_transaction.sources.end() && is_source_build(source->second);
  }

  // pip leaves a folder if conda's build has put more in it, and then takes that for the package.
  void remove_emptied_metadata() const {
    for (const auto& change : m_leaving.changes) {
      const Path folder = m_site.folder_of(change.name).value_or(Path()).parent();
      for (const auto& name : folder.is_root() ? Strings{} : m_job.files.list(folder)) {
        if (name.ends_with(".dist-info") &&
            normalize_python_name(name.substr(0, name.find('-'))) == change.name &&
            m_job.files.inspect(folder / name).type == FileType::directory &&
            !m_job.files.inspect(folder / name / "METADATA").exists() &&
            !m_job.files.inspect(folder / name / "RECORD").exists()) {
          m_job.files.remove_tree(folder / name);
        }
      }
    }
  }

  void find_shared_files() {
    std::multimap<Path, std::string> hashes;
    for (const auto& change : m_leaving.changes) {
      for (const auto& file : m_site.record_of(change.name)) {
        hashes.emplace(path_in(change.name, file), file.hash);
      }
    }
    for (const auto& [name, version] : hashes.empty() ? Inventory{} : m_site.versions()) {
      if (std::ranges::count(m_solution.changes, name, &PackageChange::name) > 0) {
        continue;
      }
      for (const auto& file : m_site.record_of(name)) {
        const auto [first, end] = hashes.equal_range(path_in(name, file));
        if (first == end || file.path.ends_with(".pyc")) {
          continue;
        }
        m_shared.insert(first->first);
        m_sharers.insert(name);
        if (file.hash.empty() ||
            std::any_of(first, end, [&](const auto& each) { return each.second != file.hash; })) {
          m_overwritten.insert(name);
        }
      }
    }
  }

  [[nodiscard]] Path path_in(const std::string& name, const RecordedFile& file) const {
    return m_site.folder_of(name).value_or(Path()).parent() / file.path;
  }

  // One whose files may hold another wheel's content is installed again. If provision does not know
  // its source and pip cannot find it, it keeps the files that it has now.
  std::vector<Wheels> fetch_sharers() {
    const KnownSources known(m_job.state, m_transaction.python, m_job.files);
    PipTransaction transaction = m_transaction;
    Solution ours;
    std::vector<Wheels> wheels;
    for (const auto& name : m_overwritten) {
      if (!m_site.is_from_an_index(name)) {
        continue;
      }
      const PackageChange change{name, m_site.version_of(name), m_site.version_of(name)};
      m_job.events(Notice{name + " shares files with a package that goes, and is installed again"});
      if (const auto source = known.find(name, change.to)) {
        transaction.sources[name] = *source;
        ours.changes.push_back(change);
        continue;
      }
      try {
        wheels.emplace_back(m_transaction, Solution{{change}}, std::nullopt, m_job);
      } catch (const Error&) {
        m_job.events(Notice{"pip cannot find " + name + ", so its files stay as they are"});
      }
    }
    wheels.emplace_back(transaction, ours, std::nullopt, m_job);
    return wheels;
  }

  void remove_then_install() {
    const Wheels wheels(m_transaction, m_solution, std::nullopt, m_job);
    if (!m_strays.empty() && !wheels.folder().is_root()) {
      require_spared(m_strays, wheels.folder(), m_site, m_job);
    }
    if (m_job.wheel_check && !m_forced && !wheels.folder().is_root()) {
      m_job.wheel_check->require_usable(m_job.tools.on_this_machine(wheels.folder()),
                                        m_transaction.requirements, m_job.step.user);
    }
    const std::vector<Wheels> sharers = fetch_sharers();
    const auto copies = copy_shared_files();
    back_up_files(m_transaction.backed_up, m_job);
    expect_of_pip(m_effects, m_transaction, m_solution, m_job);
    Solution fixed;
    for (const auto& name : m_sharers) {
      if (m_site.is_from_an_index(name)) {
        fixed.changes.push_back({name, m_site.version_of(name), m_site.version_of(name)});
      }
    }
    m_effects.expect(fixed, [](const std::string&) { return std::string(); });
    // A lock's source archives are built only as they are installed, so the old ones must stay.
    if (m_shared.empty() && std::ranges::none_of(m_solution.changes, &PackageChange::removes) &&
        !m_solution.is_prebuilt && is_locked_for_pip(m_solution, m_job)) {
      wheels.install();
      restore_lost_files([&](const auto& is_lost) { wheels.install(is_lost); });
      return;
    }
    remove_emptied_metadata();
    for (const auto& arguments : solved_pip_arguments(m_transaction, m_leaving, m_job.tools)) {
      run_pip(arguments, m_transaction, m_job);
    }
    try {
      put_back(copies);
      for (const auto& each : sharers) {
        each.install();
      }
      wheels.install([&](const std::string& name) { return !is_built(name); });
    } catch (const Error&) {
      if (!m_leaving.changes.empty()) {
        m_job.journal.note_cut_short();  // pip cannot put back what an earlier command removed.
      }
      throw;
    }
    // A build that fails has changed nothing, so it leaves nothing to repair.
    wheels.install([&](const std::string& name) { return is_built(name); });
  }

  // pip itself fetches all before it changes anything.
  void install(const std::vector<PipBatch>& batches) {
    back_up_files(m_transaction.backed_up, m_job);
    expect_of_pip(m_effects, m_transaction, m_solution, m_job);
    const auto force = [&](const PipBatch& each) {
      Strings arguments = batch_arguments(each, "install", m_job.tools);
      arguments.emplace_back("--force-reinstall");
      run_pip(arguments, each.transaction, m_job);
    };
    for (const auto& batch : batches) {
      if (stands_alone(batch)) {
        continue;
      }
      const bool reinstalls = std::ranges::any_of(
          batch.solution.changes, [](const auto& each) { return each.from == each.to; });
      if (m_forced || reinstalls) {
        force(batch);
      } else if (batches.size() > 1 || batch.transaction.installs_files) {
        run_pip(batch_arguments(batch, "install", m_job.tools), batch.transaction, m_job);
      } else {
        run_pip(pip_arguments(m_transaction, &m_solution, m_job.tools), m_transaction, m_job);
      }
    }
    for (const auto& batch : batches) {
      if (stands_alone(batch)) {
        install_alone(batch, m_job);
      }
    }
    restore_lost_files([&](const auto& is_lost) {
      Solution lost = m_solution;
      std::erase_if(lost.changes, [&](const auto& change) {
        return is_built(change.name) || !is_lost(change.name);
      });
      std::ranges::for_each(batches_of(m_transaction, lost), force);
    });
  }

  // pip replaces one package after another, so an old one may take along a file of a new one.
  template <typename Reinstall>
  void restore_lost_files(const Reinstall& reinstall) const {
    if (m_leaving.changes.empty() || m_solution.changes.size() < 2) {
      return;
    }
    const SitePackages now(m_job.files, m_transaction, m_job.step.user);
    reinstall([&](const std::string& name) {
      return first_missing(now.files_of(name), m_job.files).has_value();
    });
  }

  struct Copy {
    Path file;
    Path copy;  // It is on this machine.
    FileState state;
  };

  [[nodiscard]] std::vector<Copy> copy_shared_files() const {
    std::vector<Copy> copies;
    if (m_shared.empty()) {
      return copies;
    }
    const User& user = m_job.step.user;
    const Path folder = m_job.tools.on_this_machine(m_job.tools.staging(user));
    for (const auto& path : m_shared) {
      if (const FileState state = m_job.files.inspect(path); state.type == FileType::regular) {
        const std::string name = std::to_string(copies.size());
        const auto copy =
            host::Files(folder).as(user).begin_write(Path() / name, {k_private_file_mode});
        m_job.files.stream(path, [&](std::string_view data) { copy->write(data); });
        copy->commit(false, std::nullopt);
        copies.push_back({path, folder / name, state});
      }
    }
    return copies;
  }

  void put_back(const std::vector<Copy>& copies) const {
    for (const auto& each : copies) {
      m_job.files.make_folders(each.file.parent());
      const auto file = m_job.files.begin_write(each.file, {each.state.mode});
      host::Files(each.copy.parent())
          .as(m_job.step.user)
          .stream(Path() / each.copy.name(), [&](std::string_view data) { file->write(data); });
      file->commit(false, each.state.modified);
    }
  }

  const PipTransaction& m_transaction;
  const Solution& m_solution;
  bool m_forced;
  const Job& m_job;
  SitePackages m_site;  // It is as it was before the step.
  PackageEffects m_effects;
  Solution m_leaving;       // It takes out all that is removed or replaced.
  std::set<Path> m_shared;  // These are files of those that a package that stays has too.
  std::set<Path> m_strays;
  std::set<std::string> m_sharers;
  std::set<std::string> m_overwritten;  // These are the sharers whose own content differs.
};

std::optional<Solution> solve_or_leave_to_pip(PipTransaction& transaction, const SitePackages& site,
                                              const Job& job) {
  if (installer_of(transaction).is_optional()) {
    try {
      return solve_pip(transaction, site, job.step.user, job, Sizes::left_out);
    } catch (const Error& error) {
      job.events(Notice{std::string("pip does this step: ") + error.what()});
      transaction.installer.reset();
    }
  }
  return solve_pip(transaction, site, job.step.user, job, Sizes::left_out);
}

}  // namespace

void apply_with_pip(const PipTransaction& planned, const ChangePackages& change, const Job& job) {
  PipTransaction transaction = planned;
  const User& user = job.step.user;
  std::optional<Solution> solution = change.shown;
  if (transaction.pinned && !transaction.pinned->unknown_because.empty()) {
    throw Error(transaction.pinned->unknown_because);
  }
  if (!change.forced && !job.step.is_exact() && !transaction.pinned) {
    Strings names;
    for (const auto& text : transaction.requirements) {
      names.push_back(PipRequirement::parse(text).name());
    }
    const SitePackages site(job.files, transaction, user);
    const LockedSet* set = locked_set(job.step, job);
    solution = solve_in_time(job, [&]() -> std::optional<Solution> {
      return set != nullptr
                 ? locked_pip_outcome(*set, transaction, site, user, job.machine.facts).solution
                 : solve_or_leave_to_pip(transaction, site, job);
    });
    job.require_shown(solution.value_or(Solution{}).changes, change.shown,
                      [&](const PackageChange& each) { return includes(names, each.name); });
  }
  if (solution && solution->changes.empty()) {
    return;
  }
  // A source archive may be built with what earlier steps install.
  if (!solution || (!solution->is_prebuilt && !transaction.pinned)) {
    job.fall_in_line();
  }
  if (solution) {
    PipRun(transaction, *solution, change.forced, job).run();
    return;
  }
  PackageEffects effects = pip_effects(transaction, job);
  run_pip(pip_arguments(transaction, nullptr, job.tools), transaction, job);
  settle_with_pip(effects, transaction, job);
}

}  // namespace provision

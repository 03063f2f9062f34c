#include "packages/conda/carrier.hpp"

#include <fmt/core.h>

#include "packages/conda/carry_over.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/python/damage.hpp"

namespace provision {
namespace {

// The set includes the folders above conda's files.
std::set<Path> files_of_conda(const Path& prefix, const host::FileView& files) {
  std::set<Path> paths{prefix};
  for (const auto& entry : read_conda_records(files, prefix)) {
    for (const auto& file : conda_files(files, entry.second)) {
      for (Path path = prefix / file; !path.is_root() && paths.insert(path).second;) {
        path = path.parent();
      }
    }
  }
  return paths;
}

}  // namespace

Carrier::Carrier(const CarryOver& carry, const Path& prefix, const Job& job)
    : m_carry(carry),
      m_prefix(prefix),
      m_job(job),
      m_pip(reinstalling(carry, prefix)),
      m_old(site_of(carry.from, prefix, job.files, job.step.user)),
      m_effects(pip_effects(m_pip, job)) {
  const bool is_repair = job.step.kind == k_repair;
  for (const auto& [name, version] : m_old.versions()) {
    if (includes(carry.dropped, name) || m_old.is_from_conda(name)) {
      continue;
    }
    if (!is_repair && !runs_on(carry.to, m_old, name)) {
      throw Error(fmt::format("{} has been installed since the plan was made", name),
                  "run this again, and read the new plan");
    }
    const auto paths = m_old.files_of(name);
    m_kept_files.insert(paths.begin(), paths.end());
  }
  // A repair fetches later, since at this point there may be no Python that starts.
  if (!is_repair) {
    m_wheels.emplace(m_pip, carry.reinstalled, carry.to, job);
  }
}

void Carrier::record_intent() {
  Solution solution = m_carry.reinstalled;
  for (const auto& name : m_carry.dropped) {
    if (std::ranges::count(solution.changes, name, &PackageChange::name) == 0) {
      solution.changes.push_back({name, m_old.version_of(name)});
    }
  }
  expect_of_pip(m_effects, m_pip, solution, m_job);
}

void Carrier::finish() {
  const User& user = m_job.step.user;
  const SitePackages before = site_of(m_carry.to, m_prefix, m_job.files, user);
  const Path& from = m_old.site_folder();
  const Path& to = before.site_folder();
  std::set<Path> taken = files_of_conda(m_prefix, m_job.files);
  m_job.changed = true;
  rewrite_scripts();
  delete_dropped(before, taken);
  clear_byte_code(from);
  const bool moves = from != to && !m_job.files.list(from).empty();
  if (moves) {
    m_job.files.make_folders(to);
    move(from, to, taken);
  }
  if (from != to) {
    clear_byte_code(from.parent());
  }

  const SitePackages site = site_of(m_carry.to, m_prefix, m_job.files, user);
  Solution lacking = m_carry.reinstalled;
  std::erase_if(lacking.changes, [&](const PackageChange& change) {
    const auto paths = site.files_of(change.name);
    // pip lists INSTALLER in the record last, so that shows that the install was finished.
    return site.version_of(change.name) == change.to && !site.is_from_conda(change.name) &&
           runs_on(m_carry.to, site, change.name) && !first_missing(paths, m_job.files) &&
           includes(paths, site.folder_of(change.name).value_or(Path()) / "INSTALLER");
  });
  for (const auto& change : lacking.changes) {
    // pip cannot replace a package that has no list of its files.
    if (const auto metadata = site.folder_of(change.name);
        metadata && !site.is_from_conda(change.name) && site.files_of(change.name).empty()) {
      m_job.files.remove_tree(*metadata);
    }
  }
  if (!m_wheels) {
    m_wheels.emplace(m_pip, lacking, std::nullopt, m_job);
  }
  m_wheels->install([&](const std::string& name) {
    return std::ranges::count(lacking.changes, name, &PackageChange::name) > 0;
  });
  if (!m_carry.added.empty()) {
    const PipTransaction pip{m_pip.python, m_carry.added};
    run_pip(pip_arguments(pip, nullptr, m_job.tools), pip, m_job);
  }
  settle_with_pip(m_effects, m_pip, m_job);
  if (moves) {
    // Users who cannot write here would recompile at each start. Files that fail are ignored.
    std::ignore = m_job.run(
        Command{{m_pip.python.str(), "-I", "-W", "ignore", "-m", "compileall", "-qq", to.str()}});
  }
}

// A script names its Python in its first line, or in the second if that path is long.
void Carrier::rewrite_scripts() const {
  constexpr uint64_t k_largest_script = uint64_t{1} << 20U;
  const std::string python = python_of(m_prefix).str();
  for (const auto& path : m_kept_files) {
    const FileState state =
        path.parent() == m_prefix / "bin" ? m_job.files.inspect(path) : FileState{};
    const std::string text = state.type == FileType::regular && state.size <= k_largest_script
                                 ? m_job.files.read(path).value_or("")
                                 : "";
    const std::string head = text.substr(0, text.find('\n', text.find('\n') + 1));
    const std::string fixed =
        replace_all(replace_all(head, python + series_of(m_carry.from), python),
                    python + series_of({m_carry.from.version}), python);
    if (text.starts_with("#!") && fixed != head) {
      const auto file = m_job.files.begin_write(path, {});
      file->write(fixed + text.substr(head.size()));
      file->commit(true, state.modified);  // A later time would count as the user's edit.
    }
  }
}

void Carrier::delete_dropped(const SitePackages& site, const std::set<Path>& taken) const {
  const bool has_one_folder = site.site_folder() == m_old.site_folder();
  std::set<Path> spared = m_kept_files;
  for (const auto& entry : has_one_folder ? Inventory{} : site.versions()) {
    const auto paths = site.files_of(entry.first);
    spared.insert(paths.begin(), paths.end());
  }
  for (const auto& name : m_carry.dropped) {
    const auto metadata = m_old.folder_of(name);
    if (!metadata || taken.contains(*metadata) ||
        (has_one_folder && runs_on(m_carry.to, m_old, name))) {
      continue;
    }
    // RECORD is deleted last, so that a repair can still find the other files.
    const Path record = *metadata / "RECORD";
    for (const auto& path : m_old.files_of(name)) {
      if (path != record && path.is_within(m_prefix) && !spared.contains(path) &&
          !taken.contains(path) && m_job.files.inspect(path).type != FileType::directory) {
        m_job.files.remove(path);
      }
    }
    m_job.files.remove(record);
  }
}

void Carrier::move(const Path& from, const Path& to, const std::set<Path>& taken) const {
  const host::Files& files = m_job.files;
  for (const auto& name : files.list(from)) {
    const Path source = from / name;
    const Path target = to / name;
    const bool is_folder = files.inspect(source).type == FileType::directory;
    const FileState there = files.inspect(target);
    if (!there.exists() && !taken.contains(source)) {
      files.rename(source, target);
    } else if (is_folder && (!there.exists() || there.type == FileType::directory)) {
      files.make_folders(target);
      move(source, target, taken);
    } else if (taken.contains(source)) {
      continue;
    } else if (!is_folder && digest_of(files, source) == digest_of(files, target)) {
      files.remove(source);
    } else {
      m_job.events(Notice{fmt::format("{} stays where it is, since {} is there already",
                                      source.str(), target.str())});
    }
  }
}

// An empty folder would be importable as a package, so empty folders are removed too.
bool Carrier::clear_byte_code(const Path& folder) const {
  const host::Files& files = m_job.files;
  if (files.inspect(folder).type != FileType::directory) {
    return false;
  }
  bool is_empty = true;
  for (const auto& name : files.list(folder)) {
    if (name == "__pycache__" && !m_prefix.is_windows()) {
      files.remove_tree(folder / name);
    } else {
      is_empty = clear_byte_code(folder / name) && is_empty;
    }
  }
  if (is_empty) {
    files.remove(folder);
  }
  return is_empty;
}

}  // namespace provision

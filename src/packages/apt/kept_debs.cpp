#include "packages/apt/kept_debs.hpp"

#include <fmt/core.h>

#include "packages/apt/dpkg_database.hpp"
#include "packages/apt/setup.hpp"
#include "packages/system/apply.hpp"

namespace provision {
namespace {

// Returns a package's paragraph from dpkg's status, less the fields about its installation.
std::string control_file_of(std::string_view paragraph) {
  const Strings of_status{"Status", "Conffiles", "Config-Version", "Triggers-Pending",
                          "Triggers-Awaited"};
  std::string control;
  bool is_wanted = true;
  for (const auto& line : split_lines(paragraph)) {
    is_wanted =
        line.starts_with(' ') ? is_wanted : !includes(of_status, line.substr(0, line.find(':')));
    control += is_wanted ? line + "\n" : "";
  }
  return control;
}

// A DebTree lays out one installed package as dpkg-deb wants it.
class DebTree {
 public:
  DebTree(const InstalledPackage& package, const Path& folder, const Job& job)
      : m_package(package), m_tree(folder), m_job(job) {}

  void fill(std::string_view paragraph) const {
    const std::vector<Path> conffiles = conffiles_in(paragraph);
    const Strings edited = conffiles.empty() ? Strings{} : edited_conffiles();
    Strings paths =
        split_lines(m_job.files.read(dpkg_info_file(m_package, "list", m_job.files)).value_or(""));
    // Edited files are left out, or the next upgrade would overwrite them as the package's own.
    std::erase_if(paths, [&](const std::string& path) {
      const bool is_obsolete =
          contains(paragraph, "\n " + path + " ") && !includes(conffiles, Path(path));
      return path == "/." || is_obsolete || includes(edited, path);
    });
    std::set<Path> folders;
    for (const auto& path : paths) {
      folders.insert(Path(path).parent());
    }
    const auto diverted = diversions_of(m_package, m_job.files);
    for (const auto& text : paths) {
      const Path path(text);
      const auto moved = diverted.find(path);
      copy(moved == diverted.end() ? path : moved->second, path, folders.contains(path));
    }
    add_control_files(paragraph, conffiles);
  }

 private:
  [[nodiscard]] Strings edited_conffiles() const {
    const CommandResult result = m_job.tools.probe(
        apt_command({"dpkg", "--verify", m_package.name}, m_job.tools), m_job.step.user);
    Strings paths;
    // A line reads "??5?????? c /etc/name".
    for (const auto& line : split_lines(result.out)) {
      if (const size_t mark = line.find(" c /"); mark != std::string::npos) {
        paths.push_back(line.substr(mark + 3));
      }
    }
    return paths;
  }

  // A parent's links are followed, since /lib is a folder in a package but often a link on disk.
  void copy(const Path& source, const Path& place, bool holds_others) const {
    const FileState state = holds_others ? m_job.files.follow(source) : m_job.files.inspect(source);
    const Permissions permissions{state.mode, state.uid, state.gid};
    if (state.exists()) {
      m_tree.make_folders(place.parent());
    }
    if (state.type == FileType::directory) {
      m_tree.make_folders(place, permissions);
    } else if (state.type == FileType::link) {
      m_tree.make_link(place, state.link_target);
    } else if (state.type == FileType::regular) {
      const auto file = m_tree.begin_write(place, permissions);
      m_job.files.stream(source, [&](std::string_view data) { file->write(data); });
      file->commit(false, state.modified);
    }
  }

  void add_control_files(std::string_view paragraph, const std::vector<Path>& conffiles) const {
    const Path folder("/DEBIAN");
    m_tree.make_folders(folder);
    m_tree.write(folder / "control", control_file_of(paragraph));
    for (const char* name : {"preinst", "postinst", "prerm", "postrm", "config", "templates",
                             "triggers", "shlibs", "symbols", "md5sums"}) {
      copy(dpkg_info_file(m_package, name, m_job.files), folder / name, false);
    }
    std::string listed;
    for (const auto& path : conffiles) {
      listed += m_tree.inspect(path).exists() ? path.str() + "\n" : "";
    }
    if (!listed.empty()) {
      m_tree.write(folder / "conffiles", listed);
    }
  }

  const InstalledPackage& m_package;
  host::Files m_tree;
  const Job& m_job;
};

void keep_deb(const InstalledPackage& package, std::string_view paragraph, const Path& staging,
              const Job& job) {
  const host::Files files;
  const Path tree = job.tools.on_this_machine(staging / "tree");
  const Path deb = job.tools.on_this_machine(staging / "kept.deb");
  files.make_folders(tree);
  DebTree(package, tree, job).fill(paragraph);
  const Strings build{"dpkg-deb",
                      "--nocheck",
                      "-Zgzip",
                      "-z1",
                      "--build",
                      (staging / "tree").str(),
                      (staging / "kept.deb").str()};
  Command command = apt_command(build, job.tools);
  // A tree's own /tmp is read-only here.
  command.environment["TMPDIR"] = staging.str();
  if (const CommandResult result = job.tools.probe(command, job.step.user); !result.ok()) {
    throw failure_of(fmt::format("cannot keep {} for undo: dpkg-deb", package.name), result,
                     "make room in the cache; the driver has not been changed");
  }
  keep_package_file(package.name, package.version, deb, job);
  files.remove_tree(tree);
  files.remove(deb);
}

}  // namespace

void keep_debs(const std::vector<PackageChange>& replaced, const PackageDatabase& installed,
               const Job& job) {
  if (replaced.empty()) {
    return;
  }
  job.events(Notice{fmt::format("keeping {} for undo", count_of(replaced.size(), "package"))});
  const Path staging = job.tools.staging(job.step.user);
  const std::string status = job.files.read(k_dpkg_status).value_or("");
  for (const std::string_view paragraph : paragraphs_of(status)) {
    const InstalledPackage* package = installed.find(full_name(paragraph));
    if (package != nullptr && package->installed &&
        std::ranges::count(replaced, package->name, &PackageChange::name) > 0 &&
        !has_lost_files(*package, installed, job.files)) {
      keep_deb(*package, paragraph, staging, job);
    }
  }
}

}  // namespace provision

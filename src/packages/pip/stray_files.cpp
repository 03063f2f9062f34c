#include "packages/pip/stray_files.hpp"

#include "packages/conda/records.hpp"

namespace provision {
namespace {

// Prints the files that the wheels of one folder would change. The Python may be old.
constexpr const char* k_list_overwritten = R"python(
import glob, os, re, sys, zipfile
folder, site, scripts = sys.argv[1:]
for name in glob.glob(os.path.join(folder, "*.whl")):
    wheel = zipfile.ZipFile(name)
    for member in wheel.namelist():
        if member.endswith(".dist-info/entry_points.txt"):
            text = wheel.read(member).decode()
            for section in re.findall(r"\[(?:console|gui)_scripts\](.*?)(?=\n\[|\Z)", text, re.S):
                for script in re.findall(r"^\s*(\S+?)\s*=", section, re.M):
                    print(os.path.join(scripts, script))
        kind, rest = re.match(r"(?:[^/]+\.data/(purelib|platlib|scripts)/)?(.*)", member).groups()
        path = os.path.join(scripts if kind == "scripts" else site, rest)
        if os.path.isfile(path) and open(path, "rb").read() != wheel.read(member):
            print(path)
)python";

Path scripts_folder(const SitePackages& site) {
  return site.destination().parent() / "bin";
}

// These are files that making or using an environment leaves, and that no wheel brings.
bool is_part_of_environment(const std::string& name) {
  return name == "__pycache__" || is_python_metadata(name) || name.ends_with(".pth") ||
         name.starts_with('~') || name.starts_with("_virtualenv") || name == "pydoc.bat" ||
         contains(to_lower(name), "activate");
}

void add_strays(const Path& folder, const std::set<Path>& listed, const host::FileView& files,
                std::set<Path>& strays) {
  for (const auto& name : files.list(folder)) {
    const Path path = folder / name;
    if (listed.contains(path) || is_part_of_environment(name)) {
      continue;
    }
    const FileType type = files.inspect(path).type;
    if (type == FileType::directory) {
      add_strays(path, listed, files, strays);
    } else if (type == FileType::regular) {
      strays.insert(path);
    }
  }
}

}  // namespace

std::set<Path> stray_files(const SitePackages& site) {
  const host::FileView& files = site.files();
  const Path prefix = site.destination().parent();
  std::set<Path> listed;
  for (const auto& [name, version] : site.versions()) {
    const auto paths = site.files_of(name);
    listed.insert(paths.begin(), paths.end());
  }
  for (const auto& [name, record] : read_conda_records(files, prefix)) {
    for (const auto& file : conda_files(files, record)) {
      listed.insert(prefix / file);
    }
  }
  std::set<Path> strays;
  add_strays(site.site_folder(), listed, files, strays);
  // The system's programs belong to its own packages, and pip puts its scripts elsewhere.
  if (prefix != Path("/usr")) {
    add_strays(scripts_folder(site), listed, files, strays);
  }
  return strays;
}

void require_spared(const std::set<Path>& strays, const Path& folder, const SitePackages& site,
                    const Job& job) {
  const CommandResult result =
      job.tools.probe({{site.python().str(), "-BESc", k_list_overwritten, folder.str(),
                        site.site_folder().str(), scripts_folder(site).str()}},
                      job.step.user);
  if (!result.ok()) {
    throw failure_of("python", result);
  }
  Strings overwritten;
  for (const auto& line : split_lines(result.out)) {
    if (Path::is_absolute(line) && strays.contains(Path(line))) {
      overwritten.push_back(job.machine.shown(Path(line)));
    }
  }
  // An installer that unpacks has left each file in the folder, with the scripts in its bin.
  const host::Files unpacked = host::Files(job.tools.on_this_machine(folder)).as(job.step.user);
  for (const auto& stray : strays) {
    const Path top =
        stray.is_within(site.site_folder()) ? site.site_folder() : scripts_folder(site).parent();
    const Path coming = Path() / stray.str().substr(top.str().size());
    if (unpacked.inspect(coming).type == FileType::regular &&
        unpacked.hash(coming) != site.files().hash(stray)) {
      overwritten.push_back(job.machine.shown(stray));
    }
  }
  if (!overwritten.empty()) {
    throw Error(Problem{"pip would overwrite files that belong to no package",
                        "move them away, and run this again",
                        {},
                        overwritten});
  }
}

}  // namespace provision

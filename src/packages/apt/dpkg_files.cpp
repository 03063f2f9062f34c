#include "packages/apt/dpkg_files.hpp"

#include <fmt/core.h>

namespace provision {
namespace {

std::string read_info(const InstalledPackage& package, const char* kind, size_t limit,
                      const host::FileView& files) {
  return files.read_start(dpkg_info_file(package, kind, files), limit).value_or("");
}

// The last filter that matches counts.
bool is_filtered_out(const Path& path, const host::FileView& files) {
  const Path folder("/etc/dpkg/dpkg.cfg.d");
  std::string options;
  for (const auto& name : files.list(folder)) {
    options += is_word(name, "_-") ? files.read(folder / name).value_or("") + "\n" : "";
  }
  options += files.read(Path("/etc/dpkg/dpkg.cfg")).value_or("");
  bool is_out = false;
  for (const auto& line : split_lines(options)) {
    const Strings words = split_words(replace_all(replace_all(line, "=", " "), "\"", ""));
    if (words.size() == 2 && (words[0] == "path-exclude" || words[0] == "path-include") &&
        matches_glob(words[1], path.str())) {
      is_out = words[0] == "path-exclude";
    }
  }
  return is_out;
}

}  // namespace

// dpkg adds the architecture to the names of packages that can be installed for several.
Path dpkg_info_file(const InstalledPackage& package, const char* kind,
                    const host::FileView& files) {
  const Path folder("/var/lib/dpkg/info");
  const std::string name = package.name.substr(0, package.name.find(':'));
  const Path qualified = folder / fmt::format("{}:{}.{}", name, package.architecture, kind);
  return files.inspect(qualified).exists() ? qualified : folder / (name + "." + kind);
}

// Each diversion is three lines: the path, its new place, and the package that keeps the old one.
std::map<Path, Path> diversions_of(const InstalledPackage& package, const host::FileView& files) {
  const Strings lines = split_lines(files.read(Path("/var/lib/dpkg/diversions")).value_or(""));
  std::map<Path, Path> places;
  for (size_t i = 0; i + 2 < lines.size(); i += 3) {
    if (lines[i + 2] != package.name.substr(0, package.name.find(':'))) {
      places.emplace(Path(lines[i]), Path(lines[i + 1]));
    }
  }
  return places;
}

FileLists dpkg_file_lists(const Strings& names, bool whole, const PackageDatabase& installed,
                          const host::FileView& files) {
  constexpr size_t k_start = size_t{16} << 10U;
  FileLists lists;
  for (const auto& name : names) {
    const std::string text =
        read_info(*installed.find(name), "list", whole ? SIZE_MAX : k_start, files);
    Strings& paths = lists[name];
    std::string_view rest = text;
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view path = rest.substr(0, end);
      rest.remove_prefix(end + 1);
      // A folder is listed just before what it holds.
      const bool is_folder = rest.starts_with(path) && rest.substr(path.size()).starts_with('/');
      if (!is_folder && is_needed_file(path)) {
        paths.emplace_back(path);
      }
    }
  }
  return lists;
}

bool has_lost_files(const InstalledPackage& package, const PackageDatabase& installed,
                    const host::FileView& files) {
  return first_lost(dpkg_file_lists({package.name}, true, installed, files)[package.name], SIZE_MAX,
                    files, [&](const Path& path) { return dpkg_leaves_out(path, package, files); })
      .has_value();
}

bool dpkg_leaves_out(const Path& path, const InstalledPackage& package,
                     const host::FileView& files) {
  return is_filtered_out(path, files) || diversions_of(package, files).contains(path) ||
         includes(split_lines(read_info(package, "conffiles", SIZE_MAX, files)), path.str());
}

}  // namespace provision

#include "packages/apt/dpkg_database.hpp"

#include <fmt/core.h>

#include <array>

namespace provision {
namespace {

struct StatusFields {
  std::string_view package;
  std::string_view status;
  std::string_view architecture;
  std::string_view version;
  std::string_view essential;
  std::string_view provides;
  std::string_view pre_depends;
  std::string_view depends;
  std::string_view recommends;
  std::string_view auto_installed;
};

constexpr auto k_fields =
    std::to_array<std::pair<std::string_view, std::string_view StatusFields::*>>({
        {"Package:", &StatusFields::package},
        {"Status:", &StatusFields::status},
        {"Architecture:", &StatusFields::architecture},
        {"Version:", &StatusFields::version},
        {"Essential:", &StatusFields::essential},
        {"Provides:", &StatusFields::provides},
        {"Pre-Depends:", &StatusFields::pre_depends},
        {"Depends:", &StatusFields::depends},
        {"Recommends:", &StatusFields::recommends},
        {"Auto-Installed:", &StatusFields::auto_installed},
    });

// All paragraphs are parsed in one pass, since every run reads this file of up to megabytes.
std::vector<StatusFields> fields_in(std::string_view text) {
  std::vector<StatusFields> paragraphs(1);
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.empty()) {
      paragraphs.emplace_back();
    } else if (line[0] != ' ') {
      for (const auto& [name, field] : k_fields) {
        if (line[0] == name[0] && line.starts_with(name)) {
          paragraphs.back().*field = trim(line.substr(name.size()));
        }
      }
    }
  }
  return paragraphs;
}

}  // namespace

std::vector<std::string_view> paragraphs_of(std::string_view text) {
  std::vector<std::string_view> paragraphs;
  while (!(text = trim(text)).empty()) {
    paragraphs.push_back(text.substr(0, text.find("\n\n")));
    text.remove_prefix(paragraphs.back().size());
  }
  return paragraphs;
}

std::string full_name(std::string_view paragraph) {
  return std::string(control_field(paragraph, "Package")) + ":" +
         std::string(control_field(paragraph, "Architecture"));
}

std::string_view control_field(std::string_view paragraph, std::string_view name) {
  while (!paragraph.empty()) {
    const std::string_view line = paragraph.substr(0, paragraph.find('\n'));
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) {
      return trim(line.substr(name.size() + 1));
    }
    paragraph.remove_prefix(std::min(line.size() + 1, paragraph.size()));
  }
  return {};
}

std::vector<Path> conffiles_in(std::string_view paragraph) {
  std::vector<Path> paths;
  bool is_listing = false;
  for (const auto& line : split(paragraph, '\n')) {
    if (!line.starts_with(' ')) {
      is_listing = line.starts_with("Conffiles:");
    } else if (is_listing && !line.ends_with(" obsolete") &&
               !line.ends_with(" remove-on-upgrade")) {
      // The line ends with the file's hash.
      paths.emplace_back(std::string(trim(line.substr(0, line.rfind(' ')))));
    }
  }
  return paths;
}

DpkgDatabase::DpkgDatabase(const host::FileView& files)
    : PackageDatabase({.scheme = Scheme::deb,
                       .any_architecture = "all",
                       .marks_automatic = true,
                       .needs_all_met = true}) {
  const std::string status = files.read(k_dpkg_status).value_or("");
  const std::vector<StatusFields> packages = fields_in(status);
  for (const auto& fields : packages) {
    if (fields.package == "dpkg") {
      m_architecture = fields.architecture;
    }
  }
  for (const auto& fields : packages) {
    const Strings words = split_words(fields.status);
    if (words.size() != 3) {
      continue;
    }
    const std::string_view state = words[2];
    const bool is_gone = state == "config-files" || state == "not-installed";
    if (state == "not-installed" && words[0] != "hold") {
      continue;
    }
    const std::string name = canonical(fmt::format("{}:{}", fields.package, fields.architecture));
    m_packages.insert_or_assign(
        m_packages.end(), name,
        InstalledPackage{
            .name = name,
            .version = std::string(fields.version),
            .installed =
                words[1] == "ok" && (state == "installed" || state.starts_with("triggers")),
            .unpacked = !is_gone,
            .half_done = words[1] != "ok" || (!is_gone && state != "installed"),
            .held = words[0] == "hold",
            .essential = fields.essential == "yes",
            .architecture = std::string(fields.architecture),
            .provides = std::string(fields.provides),
            .needs = fmt::format("{},{}", fields.pre_depends, fields.depends),
            .recommends = std::string(fields.recommends),
        });
  }
  const std::string states = files.read(Path("/var/lib/apt/extended_states")).value_or("");
  for (const auto& fields : fields_in(states)) {
    const auto found =
        m_packages.find(canonical(fmt::format("{}:{}", fields.package, fields.architecture)));
    if (found != m_packages.end()) {
      found->second.automatic = fields.auto_installed == "1";
    }
  }
}

std::vector<Strings> DpkgDatabase::choices_in(std::string_view needs) const {
  std::vector<Strings> choices;
  for (const auto& relation : split(needs, ',')) {
    choices.push_back(names_in(relation));
  }
  return choices;
}

// For "a (>= 1) | b:any, c", this returns a, b and c.
Strings DpkgDatabase::names_in(std::string_view relations) const {
  Strings names;
  for (const auto& relation : split(replace_all(relations, "|", ","), ',')) {
    const std::string_view text = trim(relation);
    if (!text.empty()) {
      names.emplace_back(text.substr(0, text.find_first_of(" (:")));
    }
  }
  return names;
}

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

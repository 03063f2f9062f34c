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

DpkgDatabase::DpkgDatabase(const host::FileView& files) : PackageDatabase(Scheme::deb) {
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

}  // namespace provision

#include "resources/apt/dpkg_database.hpp"

namespace provision::resources {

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

DpkgDatabase::DpkgDatabase(const host::FileView& files) : PackageDatabase(Scheme::deb) {
  const std::string status = files.read(k_dpkg_status).value_or("");
  const auto paragraphs = paragraphs_of(status);
  for (const auto paragraph : paragraphs) {
    if (control_field(paragraph, "Package") == "dpkg") {
      m_architecture = control_field(paragraph, "Architecture");
    }
  }
  for (const auto paragraph : paragraphs) {
    const Strings words = split_words(control_field(paragraph, "Status"));
    if (words.size() != 3 || (words[2] == "not-installed" && words[0] != "hold")) {
      continue;
    }
    const std::string name = canonical(full_name(paragraph));
    m_packages[name] = {
        .name = name,
        .version = std::string(control_field(paragraph, "Version")),
        .installed =
            words[1] == "ok" && (words[2] == "installed" || words[2].starts_with("triggers")),
        .unpacked = words[2] != "config-files" && words[2] != "not-installed",
        .half_done = words[1] != "ok" ||
                     !includes(Strings{"installed", "config-files", "not-installed"}, words[2]),
        .held = words[0] == "hold",
        .essential = control_field(paragraph, "Essential") == "yes",
        .architecture = std::string(control_field(paragraph, "Architecture")),
        .provides = std::string(control_field(paragraph, "Provides")),
        .needs = std::string(control_field(paragraph, "Pre-Depends")) + "," +
                 std::string(control_field(paragraph, "Depends")) + "," +
                 std::string(control_field(paragraph, "Recommends")),
    };
  }
  const std::string states = files.read(Path("/var/lib/apt/extended_states")).value_or("");
  for (const auto paragraph : paragraphs_of(states)) {
    const auto found = m_packages.find(canonical(full_name(paragraph)));
    if (found != m_packages.end()) {
      found->second.automatic = control_field(paragraph, "Auto-Installed") == "1";
    }
  }
}

// Of "a (>= 1) | b:any, c": a, b and c.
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

}  // namespace provision::resources

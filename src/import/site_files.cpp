#include "import/site_files.hpp"

namespace provision::draft {

SiteFiles::SiteFiles(const Machine& for_machine, const stack::Catalog& known)
    : machine(for_machine), catalog(known), probe(for_machine.files(for_machine.self)) {
  if (!machine.facts.is_debian_like()) {
    return;
  }
  dpkg.emplace(machine.files(machine.self));
  const std::string status = probe.start(k_dpkg_status.str(), SIZE_MAX);
  for (const std::string_view paragraph : paragraphs_of(status)) {
    const std::vector<Path> files = conffiles_in(paragraph);
    m_conffiles.insert(files.begin(), files.end());
  }
}

Strings SiteFiles::listed(const std::string& list) const {
  return catalog.row("quirks", "name", list)["names"].texts();
}

bool SiteFiles::is_listed(const std::string& list, const std::string& text) const {
  return std::ranges::any_of(listed(list),
                             [&](const std::string& glob) { return matches_glob(glob, text); });
}

bool SiteFiles::has_part(const std::string& part) const {
  return !machine.facts.is_windows() &&
         std::ranges::any_of(listed("has-" + part), [&](const std::string& sign) {
           return sign.starts_with('/') ? probe.type(sign) != FileType::missing
                                        : dpkg && std::ranges::any_of(dpkg->matching(sign),
                                                                      &InstalledPackage::installed);
         });
}

Strings SiteFiles::all_files(const std::string& glob) const {
  const std::string folder = glob.substr(0, glob.rfind('/') + 1);
  Strings paths;
  for (const auto& name : probe.list(folder)) {
    if (matches_glob(glob, folder + name)) {
      paths.push_back(folder + name);
    }
  }
  std::ranges::sort(paths);
  return paths;
}

Strings SiteFiles::own_files(const std::string& glob) const {
  Strings paths = all_files(glob);
  std::erase_if(paths, [&](const std::string& path) {
    return probe.type(path) == FileType::link || m_conffiles.contains(Path(path)) ||
           is_listed("distribution-files", path);
  });
  return paths;
}

Strings SiteFiles::settings_in(const std::string& path) const {
  Strings lines;
  for (const auto& line : split_lines(probe.start(path, SIZE_MAX))) {
    if (const std::string_view text = trim(line); text.find_first_of("#;") != 0 && !text.empty()) {
      lines.emplace_back(text);
    }
  }
  return lines;
}

}  // namespace provision::draft

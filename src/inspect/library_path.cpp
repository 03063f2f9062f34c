#include "inspect/library_path.hpp"

#include "host/dll_folders.hpp"
#include "inspect/bytes.hpp"
#include "stack/releases.hpp"

namespace provision::inspect {
Strings folders_of(const std::string& list) {
  if (contains(list, ":\\")) {
    return host::folders_on_path(list);
  }
  Strings folders;
  for (const auto& entry : split(list, ':')) {
    if (entry.starts_with('/')) {
      folders.push_back(Path(entry).str());
    }
  }
  return folders;
}

LibraryPath::LibraryPath(const host::FileView& files, const Facts& facts,
                         const std::map<std::string, std::string>& variables)
    : m_files(files), m_probe(files) {
  const auto value = [&](const std::string& name) {
    return variables.contains(name) ? variables.at(name) : "";
  };
  if (facts.is_windows()) {
    m_path = host::searched_folders(value("SYSTEMROOT"), value("PATH"));
    return;
  }
  m_path = folders_of(value("LD_LIBRARY_PATH"));
  m_defaults = {"/lib/" + facts.arch + "-linux-gnu",
                "/usr/lib/" + facts.arch + "-linux-gnu",
                "/lib64",
                "/usr/lib64",
                "/lib",
                "/usr/lib"};
  read_configuration(Path("/etc/ld.so.conf"), 0);
  read_cache();
}

void LibraryPath::read_configuration(const Path& file, int depth) {
  constexpr int k_deepest = 3;
  const Strings lines = depth == 0 && !m_probe.has(file.str())
                            ? Strings{"include ld.so.conf.d/*.conf"}
                            : split_lines(m_probe.start(file.str(), host::k_longest_probe));
  for (size_t i = 0; i < lines.size(); ++i) {
    const Strings words = split_words(lines[i].substr(0, lines[i].find('#')));
    if (!words.empty() && words.front().starts_with('/')) {
      m_listed.push_back({Path(words.front()).str(), file, i + 1});
    } else if (words.size() > 1 && words.front() == "include" && depth < k_deepest) {
      const Path pattern = file.parent() / words[1];
      for (const auto& name : m_probe.list(pattern.parent().str())) {
        if (matches_glob(pattern.name(), name)) {
          read_configuration(pattern.parent() / name, depth + 1);
        }
      }
    }
  }
}

// The layout is that of glibc's dl-cache.h. Before 2.32, a table in an older layout comes first.
void LibraryPath::read_cache() {
  constexpr size_t k_count_offset = 20;
  constexpr size_t k_header_size = 48;
  constexpr size_t k_entry_size = 24;
  const std::string file = m_probe.start("/etc/ld.so.cache", SIZE_MAX);
  const std::string_view cache =
      std::string_view(file).substr(std::min(file.find("glibc-ld.so.cache1.1"), file.size()));
  const size_t end =
      std::min(k_header_size + (cache.size() < k_header_size ? 0 : u32_at(cache, k_count_offset)) *
                                   k_entry_size,
               cache.size());
  for (size_t entry = k_header_size; entry + k_entry_size <= end; entry += k_entry_size) {
    m_cache.emplace(text_at(cache, u32_at(cache, entry + 4)),
                    text_at(cache, u32_at(cache, entry + 8)));
  }
}

std::optional<Library> LibraryPath::open(const Path& path) const {
  // The loader passes over a 32-bit library.
  if (!m_probe.has(path.str()) || m_probe.start(path.str(), 5) == "\177ELF\1") {
    return std::nullopt;
  }
  const Path real = m_files.resolve(path);
  const size_t mark = real.name().find(".so.");
  return Library{
      path, real,
      mark == std::string::npos ? "" : stack::leading_version(real.name().substr(mark + 4))};
}

std::optional<Library> LibraryPath::find_in(const Strings& folders,
                                            const std::string& soname) const {
  for (const auto& folder : folders) {
    if (auto library = open(Path(folder) / soname)) {
      return library;
    }
  }
  return std::nullopt;
}

std::vector<Path> LibraryPath::system_candidates(const std::string& soname) const {
  std::vector<Path> paths;
  for (auto [each, end] = m_cache.equal_range(soname); each != end; ++each) {
    paths.push_back(Path() / each->second);
  }
  for (const auto& folder : m_cache.empty() ? system_folders() : m_defaults) {
    paths.push_back(Path(folder) / soname);
  }
  return paths;
}

std::optional<Library> LibraryPath::find_in_system(const std::string& soname) const {
  for (const auto& path : system_candidates(soname)) {
    if (auto library = open(path)) {
      return library;
    }
  }
  return std::nullopt;
}

std::optional<Library> LibraryPath::find(const std::string& soname, const Strings& own) const {
  Strings first = m_path;
  append(first, own);
  const auto library = find_in(first, soname);
  return library ? library : find_in_system(soname);
}

Strings LibraryPath::system_folders() const {
  Strings folders;
  for (const auto& each : m_listed) {
    folders.push_back(each.folder);
  }
  append(folders, m_defaults);
  return folders;
}

}  // namespace provision::inspect

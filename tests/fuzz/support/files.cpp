#include "fuzz/support/files.hpp"

#include <set>

#include "fuzz/support/target.hpp"
#include "unit/support/scratch_folder.hpp"

namespace provision::fuzz {
namespace {

std::string start_of_children(const Path& folder) {
  return folder.is_root() ? folder.str() : folder.str() + "/";
}

}  // namespace

std::vector<Section> sections_of(std::string_view input) {
  constexpr std::string_view k_mark = "@@ ";
  std::vector<Section> sections;
  while (!input.empty()) {
    const std::string line = take_line(input);
    if (line.starts_with(k_mark)) {
      sections.push_back({line.substr(k_mark.size())});
    } else if (!sections.empty()) {
      sections.back().text += input.empty() ? line : line + "\n";
    }
  }
  return sections;
}

FileState MemoryFiles::inspect(const Path& path) const {
  if (const auto file = m_files.find(path.str()); file != m_files.end()) {
    return {.type = FileType::regular, .mode = k_file_mode, .size = file->second.size()};
  }
  const std::string start = start_of_children(path);
  const auto child = m_files.lower_bound(start);
  return child != m_files.end() && child->first.starts_with(start)
             ? FileState{FileType::directory, k_folder_mode}
             : FileState{};
}

std::optional<std::string> MemoryFiles::read_start(const Path& path, size_t limit) const {
  const auto file = m_files.find(path.str());
  return file == m_files.end() ? std::nullopt : std::optional(file->second.substr(0, limit));
}

Sha256 MemoryFiles::hash(const Path& path) const {
  const auto text = read(path);
  if (!text) {
    throw Error(path.str() + " does not exist");
  }
  return Sha256::of(*text);
}

Strings MemoryFiles::list(const Path& folder) const {
  const std::string start = start_of_children(folder);
  std::set<std::string> names;
  for (auto file = m_files.lower_bound(start);
       file != m_files.end() && file->first.starts_with(start); ++file) {
    const std::string below = file->first.substr(start.size());
    names.insert(below.substr(0, below.find('/')));
  }
  return {names.begin(), names.end()};
}

bool is_file_name(std::string_view text) {
  return !text.empty() && text != "." && text != ".." &&
         text.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

const Path& scratch() {
  static const ScratchFolder k_folder;
  return k_folder.path();
}

void write_file(const host::Files& files, const Path& path, std::string_view text) {
  files.make_folders(path.parent());
  const auto file = files.begin_write(path, {});
  file->write(text);
  file->commit(false, std::nullopt);
}

Path write_scratch(std::string_view name, std::string_view text) {
  static const host::Files k_files(scratch());
  write_file(k_files, Path() / name, text);
  return scratch() / name;
}

}  // namespace provision::fuzz

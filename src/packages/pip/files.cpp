#include "packages/pip/files.hpp"

#include <set>

#include "util/base64.hpp"

namespace provision {
namespace {

constexpr std::string_view k_record_hash = "sha256=";

std::string record_hash_of(const Sha256& hash) {
  std::string bytes;
  for (size_t i = 0; i < hash.hex().size(); i += 2) {
    bytes += static_cast<char>(parse_number(hash.hex().substr(i, 2), 16).value_or(0));
  }
  const std::string plain = replace_all(to_base64(bytes), "=", "");
  return std::string(k_record_hash) + replace_all(replace_all(plain, "+", "-"), "/", "_");
}

bool is_header(std::string_view path) {
  return path.ends_with(".h") || path.ends_with(".hpp") || path.ends_with(".cuh");
}

}  // namespace

std::optional<Path> lost_file_of(const SitePackages& site, const std::string& name, bool is_deep) {
  const auto metadata = site.folder_of(name);
  if (!metadata) {
    return std::nullopt;
  }
  const bool is_whole = site.is_from_an_index(name);
  const auto record = site.record_of(name);
  if (is_whole && record.empty() && metadata->name().ends_with(".dist-info") &&
      !site.files().inspect(*metadata / "RECORD").exists()) {
    return *metadata / "RECORD";
  }
  // One listing of a folder is much faster than a look at each of its files.
  std::map<std::string_view, std::vector<std::string_view>> by_folder;
  for (const auto& file : record) {
    const std::string_view path = file.path;
    const size_t slash = path.rfind('/');
    const bool is_top_module = path.ends_with("/__init__.py")
                                   ? path.find('/') == slash
                                   : slash == std::string_view::npos && path.ends_with(".py");
    if (is_whole ? !path.ends_with(".pyc") && (is_deep || !is_header(path)) : is_top_module) {
      by_folder[path.substr(0, slash + 1)].push_back(path.substr(slash + 1));
    }
  }
  for (const auto& [relative, names] : by_folder) {
    const Path folder = metadata->parent() / relative;
    const Strings there = site.files().list(folder);
    for (const auto& each : names) {
      // Where case does not count, a listing may spell a name otherwise.
      if (!std::ranges::binary_search(there, each, std::less<>()) &&
          !site.files().inspect(folder / each).exists()) {
        return folder / each;
      }
    }
  }
  return std::nullopt;
}

std::vector<Path> edited_files_of(const SitePackages& site, const std::string& name,
                                  const char* mark) {
  const auto metadata = site.folder_of(name);
  if (!metadata) {
    return {};
  }
  const host::FileView& files = site.files();
  const int64_t installed = files.inspect(*metadata / mark).modified;
  std::set<Path> edited;
  for (const auto& file : site.record_of(name)) {
    const Path path = metadata->parent() / file.path;
    // Older pips record a script's hash from before they rewrite its first line.
    if (!file.hash.starts_with(k_record_hash) || file.path.ends_with(".pyc") ||
        !path.is_within(metadata->parent()) || path.is_within(*metadata)) {
      continue;
    }
    if (const FileState state = files.inspect(path);
        state.type == FileType::regular && state.modified >= installed &&
        record_hash_of(files.hash(path)) != file.hash) {
      edited.insert(path);
    }
  }
  for (const auto& [other, version] : site.versions()) {
    for (const auto& file :
         other == name || edited.empty() ? std::vector<RecordedFile>{} : site.record_of(other)) {
      const Path path = metadata->parent() / file.path;
      if (edited.contains(path) && record_hash_of(files.hash(path)) == file.hash) {
        edited.erase(path);
      }
    }
  }
  return {edited.begin(), edited.end()};
}

}  // namespace provision

#include "packages/pip/users_files.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "packages/conda/tool.hpp"
#include "packages/pip/files.hpp"
#include "util/json_depth.hpp"

namespace provision {
namespace {

struct LinkedFile {
  Path path;
  std::string hash;  // It is empty if the record has none, as for a script that conda has made.
};

std::vector<LinkedFile> linked_files(const CondaRecord& record, const Path& prefix,
                                     const host::FileView& files) {
  const auto json = parse_leniently<nlohmann::json>(files.read(record.file).value_or(""));
  std::vector<LinkedFile> linked;
  try {
    for (const auto& file : json.at("paths_data").at("paths")) {
      const auto text = [&](const char* key) {
        return file.contains(key) && file[key].is_string() ? file[key].get<std::string>() : "";
      };
      std::string hash = text("sha256_in_prefix");
      hash = hash.empty() && text("prefix_placeholder").empty() ? text("sha256") : hash;
      linked.push_back({prefix / text("_path"), text("path_type") == "softlink" ? "" : hash});
    }
  } catch (const nlohmann::json::exception&) {
    for (const auto& file : conda_files(files, record)) {
      linked.push_back({prefix / file});
    }
  }
  return linked;
}

// conda writes a record last. Large files that are older are not read, since they come to
// gigabytes.
bool is_edited(const LinkedFile& file, int64_t installed, const host::FileView& files) {
  constexpr uint64_t k_large = uint64_t{1} << 20U;
  const FileState state = files.inspect(file.path);
  if (state.type != FileType::regular || file.path.str().ends_with(".pyc")) {
    return false;
  }
  if (file.hash.empty()) {
    return state.modified > installed;
  }
  return (state.size < k_large || state.modified >= installed) &&
         files.hash(file.path).hex() != file.hash;
}

}  // namespace

std::vector<Path> present_files_of(const SitePackages& site, const std::string& name) {
  std::vector<Path> paths = site.files_of(name);
  std::erase_if(paths, [&](const Path& path) {
    return path.parent().name() == "__pycache__" ||
           site.files().inspect(path).type != FileType::regular;
  });
  return paths;
}

std::vector<Path> users_files_of(const SitePackages& site, const std::string& name,
                                 const KnownSources& known) {
  const auto metadata = site.folder_of(name);
  if (!metadata || site.is_from_a_source(name) || known.is_other_build(site, name)) {
    return present_files_of(site, name);
  }
  std::vector<Path> paths = edited_files_of(site, name);
  // Scripts have no hash that can be trusted, and some files have none at all.
  const int64_t installed = site.files().inspect(*metadata / "RECORD").modified;
  for (const auto& file : site.record_of(name)) {
    const Path path = metadata->parent() / file.path;
    if ((file.hash.empty() || !path.is_within(metadata->parent())) &&
        !file.path.ends_with(".pyc") && site.files().inspect(path).modified > installed) {
      paths.push_back(path);
    }
  }
  return paths;
}

std::vector<Path> edited_conda_files(const Strings& names, const Path& prefix,
                                     const host::FileView& files, const User& user) {
  const CondaRecords records = read_conda_records(files, prefix);
  std::set<Path> edited;
  const auto for_each_file = [&](const CondaRecord& record, const auto& visit) {
    const int64_t installed = files.inspect(record.file).modified;
    for (const auto& file : linked_files(record, prefix, files)) {
      visit(file, installed);
    }
  };
  for (const auto& name : names) {
    if (const auto record = records.find(name); record != records.end()) {
      for_each_file(record->second, [&](const LinkedFile& file, int64_t installed) {
        if (is_edited(file, installed, files)) {
          edited.insert(file.path);
        }
      });
    }
  }
  if (edited.empty()) {
    return {};
  }
  for (const auto& [name, record] : records) {
    for_each_file(record, [&](const LinkedFile& file, int64_t installed) {
      if (edited.contains(file.path) && !is_edited(file, installed, files)) {
        edited.erase(file.path);
      }
    });
  }
  const SitePackages site(files, {python_of(prefix)}, user);
  for (const auto& [name, version] : site.versions()) {
    for (const auto& path : site.is_from_conda(name) ? std::vector<Path>{} : site.files_of(name)) {
      edited.erase(path);
    }
  }
  return {edited.begin(), edited.end()};
}

}  // namespace provision

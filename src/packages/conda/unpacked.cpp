#include "packages/conda/unpacked.hpp"

#include <nlohmann/json.hpp>

#include "packages/conda/python.hpp"
#include "util/json_depth.hpp"

namespace provision {
namespace {

Strings members_of(const Path& package, const host::FileView& cache) {
  Strings members = split_lines(cache.read(package / "info/files").value_or(""));
  const auto json =
      parse_leniently<nlohmann::json>(cache.read(package / "info/paths.json").value_or(""));
  for (const auto& file : json.is_object() ? json.value("paths", nlohmann::json()) : nullptr) {
    if (file.contains("_path") && file["_path"].is_string()) {
      members.push_back(file["_path"]);
    }
  }
  return members;
}

// mamba keeps packages in folders named after their channel's address.
void find_members(const Strings& packages, const Path& folder, const host::FileView& cache,
                  Strings& members) {
  for (const auto& name : cache.list(folder)) {
    const Path path = folder / name;
    if (cache.inspect(path).type != FileType::directory) {
      continue;
    }
    if (includes(packages, name)) {
      append(members, members_of(path, cache));
    } else if (!cache.inspect(path / "info").exists() &&
               !cache.inspect(path / "conda-meta").exists()) {
      find_members(packages, path, cache, members);
    }
  }
}

}  // namespace

std::set<Path> unpacked_files(const Strings& packages, const Path& prefix,
                              const std::optional<PythonBuild>& python, const User& user,
                              ToolEnvironment& tools) {
  Strings members;
  for (const char* folder : {"conda/pkgs", "staging"}) {
    find_members(packages, Path(),
                 host::Files(tools.on_this_machine(tools.cache(user, folder))).as(user), members);
  }
  // A pure Python package lists its files under site-packages/, without the Python's folder.
  const std::string library =
      prefix.is_windows() ? "Lib/" : "lib/python" + (python ? series_of(*python) : "") + "/";
  std::set<Path> paths;
  for (const auto& member : members) {
    paths.insert(prefix / (member.starts_with("site-packages/") ? library + member : member));
  }
  return paths;
}

}  // namespace provision

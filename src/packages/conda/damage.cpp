#include "packages/conda/damage.hpp"

#include <nlohmann/json.hpp>

#include "packages/conda/lookup.hpp"
#include "packages/pip/site_packages.hpp"
#include "util/limits.hpp"

namespace provision {
namespace {

constexpr std::string_view k_site = "site-packages/";

std::string project_of(const std::string& metadata) {
  return normalize_python_name(metadata.substr(0, metadata.find('-')));
}

// Returns the metadata folder, by which pip knows the package.
std::optional<std::string> metadata_among(const Strings& listed) {
  for (const auto& file : listed) {
    if (const size_t site = file.find(k_site); site != std::string::npos) {
      std::string top = file.substr(0, file.find('/', site + k_site.size()));
      if (is_python_metadata(top)) {
        return top;
      }
    }
  }
  return std::nullopt;
}

// METADATA is the better sign, since pip leaves the folder if conda's build has put more in it.
std::string sign_of(const std::string& metadata, const Strings& listed) {
  const std::string file = metadata + "/METADATA";
  return includes(listed, file) ? file : metadata;
}

bool has_other_version(const host::FileView& files, const Path& metadata) {
  return std::ranges::any_of(files.list(metadata.parent()), [&](const std::string& name) {
    return is_python_metadata(name) && name != metadata.name() &&
           project_of(name) == project_of(metadata.name());
  });
}

// Returns the entry of site-packages, or of a folder of programs or libraries, that holds `file`.
// It is empty for any other file: images often do without headers, manuals and static libraries.
std::string_view top_entry_of(std::string_view file) {
  size_t start = file.find(k_site);
  start += start == std::string_view::npos ? 0 : k_site.size();
  for (const std::string_view folder : {"bin/", "lib/", "Library/bin/", "Scripts/"}) {
    start = start == std::string_view::npos && file.starts_with(folder) ? folder.size() : start;
  }
  if (start == std::string_view::npos || file.ends_with(".pyc") || file.ends_with(".a") ||
      file.substr(start).starts_with('.')) {
    return {};
  }
  return file.substr(0, file.find('/', start));
}

class LossFinder {
 public:
  LossFinder(const host::FileView& files, const Path& prefix) : m_files(files), m_prefix(prefix) {}

  std::optional<Path> lost_file(const CondaRecord& record, bool deep) {
    const Strings listed = deep ? conda_files(m_files, record) : first_conda_files(m_files, record);
    const auto metadata = metadata_among(listed);
    if (metadata && !m_files.inspect(m_prefix / sign_of(*metadata, listed)).exists()) {
      const Path folder = m_prefix / *metadata;
      // conda would mix its files with those of the version that pip has put in their place.
      return has_other_version(m_files, folder) ? std::nullopt : std::optional(folder);
    }
    const Strings suspects = suspects_among(listed, deep);
    const auto states = m_files.inspect_each(m_prefix, suspects);
    for (size_t i = 0; i < suspects.size(); ++i) {
      if (is_lost(suspects[i], states[i])) {
        return m_prefix / suspects[i];
      }
    }
    return std::nullopt;
  }

 private:
  Strings suspects_among(const Strings& listed, bool deep) {
    Strings suspects;
    std::string_view top;
    for (const auto& file : listed) {
      if (deep) {
        if (!file.ends_with(".pyc")) {
          suspects.push_back(file);
        }
      } else if (const auto entry = top_entry_of(file); !entry.empty() && entry != top) {
        // A folder is judged by its first file, as are links into a cache, which break at once.
        const bool looks = top.empty() || entry.size() < file.size();
        top = entry;
        if (looks || !is_listed(file)) {
          suspects.push_back(file);
        }
      }
    }
    return suspects;
  }

  // A package's own links are relative, and may lead to what another package would bring.
  [[nodiscard]] bool is_lost(const std::string& file, const FileState& state) const {
    return !state.exists() ||
           (state.type == FileType::link && state.link_target.ends_with(file) &&
            Path::is_absolute(state.link_target) && !m_files.follow(m_prefix / file).exists());
  }

  // One listing of a folder is much faster than a look at each of its files.
  bool is_listed(const std::string& file) {
    const size_t slash = file.rfind('/');
    const auto [listing, is_new] = m_listings.try_emplace(file.substr(0, slash));
    if (is_new) {
      listing->second = m_files.list(m_prefix / listing->first);
    }
    return std::ranges::binary_search(listing->second, file.substr(slash + 1));
  }

  const host::FileView& m_files;
  const Path& m_prefix;
  std::map<std::string, Strings> m_listings;
};

}  // namespace

std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep) {
  std::vector<Damage> damages;
  LossFinder finder(files, prefix);
  for (const auto& name : names) {
    const CondaRecord& record = records.at(name);
    if (const auto lost = finder.lost_file(record, deep)) {
      damages.push_back({{name, record.version, record.version, record.build}, *lost});
    }
  }
  return damages;
}

std::string python_project_of(const host::FileView& files, const CondaRecord& record) {
  const auto metadata = metadata_among(conda_files(files, record));
  return metadata ? project_of((Path() / *metadata).name()) : "";
}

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

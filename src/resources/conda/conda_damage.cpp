#include "resources/conda/conda_damage.hpp"

#include "base/pip_requirement.hpp"
#include "resources/pip/site_packages.hpp"

namespace provision::resources {
namespace {

std::string project_of(const std::string& metadata) {
  return normalize_python_name(metadata.substr(0, metadata.find('-')));
}

// The folder by which pip knows the package.
std::optional<std::string> metadata_among(const Strings& listed) {
  constexpr std::string_view k_site = "site-packages/";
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

// pip leaves the folder if conda's build has put more in it.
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

std::optional<Path> lost_file(const host::FileView& files, const Path& prefix,
                              const CondaRecord& record, bool deep) {
  const Strings listed = deep ? conda_files(files, record) : first_conda_files(files, record);
  const auto metadata = metadata_among(listed);
  if (metadata && !files.inspect(prefix / sign_of(*metadata, listed)).exists()) {
    const Path folder = prefix / *metadata;
    // conda would mix its files with those of the version that pip has put in their place.
    return has_other_version(files, folder) ? std::nullopt : std::optional(folder);
  }
  if (!deep) {
    return std::nullopt;
  }
  std::vector<Path> paths;
  paths.reserve(listed.size());
  for (const auto& file : listed) {
    paths.push_back(prefix / file);
  }
  return first_missing(paths, files);
}

}  // namespace

std::vector<Damage> conda_damage(const host::FileView& files, const Path& prefix,
                                 const CondaRecords& records, const Strings& names, bool deep) {
  std::vector<Damage> damages;
  for (const auto& name : names) {
    const CondaRecord& record = records.at(name);
    if (const auto lost = lost_file(files, prefix, record, deep)) {
      damages.push_back({{name, record.version, record.version, record.build}, *lost});
    }
  }
  return damages;
}

}  // namespace provision::resources

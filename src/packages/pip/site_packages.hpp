#pragma once

#include <map>

#include "engine/claim.hpp"
#include "engine/transaction.hpp"
#include "host/file_view.hpp"
#include "host/user.hpp"
#include "packages/pip/requirement.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// Returns whether an entry of site-packages describes a distribution.
bool is_python_metadata(std::string_view name);

// Versions from before PEP 440 are not, and neither are some of conda's.
bool is_python_version(const std::string& text);

// A virtual environment that provision has made lists its first files in this one.
inline constexpr const char* k_venv_mark = ".provision-files";

// This is a line of a wheel's RECORD.
struct RecordedFile {
  std::string path;  // It starts at the site folder.
  std::string hash;  // It is "sha256=" and URL-safe Base64, or empty.
};

// This is what one Python has installed, read from its .dist-info and .egg-info folders.
class SitePackages {
 public:
  SitePackages(const host::FileView& files, const PipTransaction& transaction, const User& user);

  // Reads just one folder.
  SitePackages(const host::FileView& files, const Path& folder);

  // The result is empty if it is not installed.
  [[nodiscard]] std::string version_of(const std::string& name) const;
  // Returns its .dist-info, which lies beside its modules.
  [[nodiscard]] std::optional<Path> folder_of(const std::string& name) const;
  [[nodiscard]] bool meets(const PipRequirement& requirement) const;
  // Returns the head of its METADATA, and the dependencies that it lists, whatever their markers.
  [[nodiscard]] std::string metadata_of(const std::string& name) const;
  [[nodiscard]] const std::vector<PipRequirement>& requirements_of(const std::string& name) const;
  [[nodiscard]] bool is_from_conda(const std::string& name) const;
  // Returns whether it was installed from a folder, a repository or a file's address.
  [[nodiscard]] bool is_from_a_source(const std::string& name) const;
  // Returns whether pip or uv took it from an index, so that pip can do that again.
  [[nodiscard]] bool is_from_an_index(const std::string& name) const;
  // Returns the names that a package needs. Markers count as met, but for extras without
  // `with_extras`.
  [[nodiscard]] Strings dependencies_of(const std::string& name, bool with_extras) const;
  // Returns what its RECORD lists.
  [[nodiscard]] std::vector<RecordedFile> record_of(const std::string& name) const;
  [[nodiscard]] std::vector<Path> files_of(const std::string& name) const;
  // Returns where packages were looked for.
  [[nodiscard]] const std::vector<Path>& folders() const { return m_folders; }
  // These two map names to versions.
  [[nodiscard]] std::map<std::string, std::string> versions() const;
  [[nodiscard]] std::map<std::string, std::string> installed_by_conda() const;
  [[nodiscard]] bool is_externally_managed() const { return m_externally_managed; }
  // Returns where pip writes, and the folder in it that takes the modules.
  [[nodiscard]] const Path& destination() const { return m_destination; }
  [[nodiscard]] const Path& site_folder() const { return m_site_folder; }
  [[nodiscard]] const Path& python() const { return m_python; }
  [[nodiscard]] const host::FileView& files() const { return m_files; }

 private:
  struct Distribution {
    std::string version;
    Path folder;
  };

  void read_windows_layout(const PipTransaction& transaction, const User& user);
  void read_folder(const Path& folder);
  [[nodiscard]] std::optional<std::string> installer_of(const std::string& name) const;

  const host::FileView& m_files;
  Path m_python;
  std::map<std::string, Distribution> m_distributions;
  mutable std::map<std::string, std::vector<PipRequirement>> m_requirements;
  std::vector<Path> m_folders;
  Path m_destination;
  Path m_site_folder;
  bool m_externally_managed = false;
};

// conda and pip claim packages alike, so that no package is asked of both.
Claim python_package_claim(const std::string& name, const Path& prefix);

}  // namespace provision

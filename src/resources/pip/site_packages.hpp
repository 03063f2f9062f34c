#pragma once

#include <functional>
#include <map>

#include "base/pip_requirement.hpp"
#include "host/file_view.hpp"
#include "model/transaction.hpp"
#include "model/user.hpp"
#include "resources/needed.hpp"

namespace provision::resources {

// Whether an entry of site-packages describes a distribution.
bool is_python_metadata(std::string_view name);

// What one Python has installed, read from its .dist-info and .egg-info folders.
class SitePackages {
 public:
  SitePackages(const host::FileView& files, const PipTransaction& transaction, const User& user);

  // Empty if it is not installed.
  [[nodiscard]] std::string version_of(const std::string& name) const;
  // Its .dist-info, which lies beside its modules.
  [[nodiscard]] std::optional<Path> folder_of(const std::string& name) const;
  [[nodiscard]] bool meets(const PipRequirement& requirement) const;
  // Whether a dependency counts, given the extras that are asked of its parent.
  using Applies = std::function<bool(const PipRequirement& dependency, const Strings& extras)>;
  [[nodiscard]] Needed needed_by(std::vector<PipRequirement> requirements,
                                 const Applies& applies) const;
  // Whether pip took it from an index, and so can do that again.
  [[nodiscard]] bool is_from_an_index(const std::string& name) const;
  // The names that a package needs. Markers count as met, but for extras without `with_extras`.
  [[nodiscard]] Strings dependencies_of(const std::string& name, bool with_extras) const;
  // What its RECORD lists.
  [[nodiscard]] std::vector<Path> files_of(const std::string& name) const;
  // Where packages were looked for.
  [[nodiscard]] const std::vector<Path>& folders() const { return m_folders; }
  // These two map names to versions.
  [[nodiscard]] std::map<std::string, std::string> versions() const;
  [[nodiscard]] std::map<std::string, std::string> installed_by_conda() const;
  [[nodiscard]] bool is_externally_managed() const { return m_externally_managed; }
  // Where pip writes.
  [[nodiscard]] const Path& destination() const { return m_destination; }

 private:
  struct Distribution {
    std::string version;
    Path folder;
  };

  void read_windows_layout(const PipTransaction& transaction, const User& user);
  void read_folder(const Path& folder);

  const host::FileView& m_files;
  std::map<std::string, Distribution> m_distributions;
  std::vector<Path> m_folders;
  Path m_destination;
  bool m_externally_managed = false;
};

// conda and pip claim packages alike, so that no package is asked of both.
std::string python_package_claim(const std::string& name, const Path& prefix);

}  // namespace provision::resources

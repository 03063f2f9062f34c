#pragma once

#include <map>
#include <set>

#include "host/file_view.hpp"

namespace provision::resources {

struct DpkgPackage {
  std::string name;  // With ":arch" for a foreign architecture, as apt spells it.
  std::string version;
  bool installed = false;  // And configured.
  bool unpacked = false;   // Some of its files are there.
  bool held = false;
  bool automatic = false;
  std::string provides;
  std::string needs;  // Its Pre-Depends, Depends and Recommends.
};

// dpkg's status file, and apt's record of what was installed automatically.
class DpkgDatabase {
 public:
  explicit DpkgDatabase(const host::FileView& files);

  // "name:native" and "name" are one package.
  [[nodiscard]] std::string canonical(const std::string& name) const;
  [[nodiscard]] const DpkgPackage* find(const std::string& name) const;
  [[nodiscard]] bool is_provided(const std::string& name) const;
  [[nodiscard]] std::vector<const DpkgPackage*> matching(const std::string& glob) const;
  // The packages that match, and the installed ones that they need, however indirectly.
  [[nodiscard]] std::set<std::string> with_dependencies(const Strings& globs) const;

 private:
  std::string m_architecture;
  std::map<std::string, DpkgPackage> m_packages;
};

// The value of a field in a paragraph of a Debian control file; its first line only.
std::string_view control_field(std::string_view paragraph, std::string_view name);

}  // namespace provision::resources

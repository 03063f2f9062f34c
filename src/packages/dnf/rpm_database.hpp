#pragma once

#include "packages/dnf/output.hpp"
#include "packages/dnf/version_locks.hpp"
#include "packages/system/database.hpp"
#include "packages/system/lost_files.hpp"

namespace provision {

// This holds the version locks, and what rpm says is installed. rpm is asked because the format of
// its own files is not stable.
class RpmDatabase final : public PackageDatabase {
 public:
  // Runs rpm, except in a preview.
  RpmDatabase(const host::FileView& files, ToolEnvironment& tools);

  [[nodiscard]] const VersionLocks& locks() const { return m_locks; }
  [[nodiscard]] std::string name_of(const RpmBuild& build) const;
  // A kernel package can have several builds installed.
  [[nodiscard]] std::vector<RpmBuild> builds_of(const std::string& name) const;
  [[nodiscard]] bool installs_side_by_side(const std::string& name) const;
  // Returns the needed files that rpm put on the disk, for the newest build of each package.
  [[nodiscard]] FileLists files_of(const Strings& names, ToolEnvironment& tools) const;

 private:
  [[nodiscard]] Strings names_in(std::string_view relations) const override;
  [[nodiscard]] std::vector<Strings> firm_choices_in(std::string_view needs) const override;
  void add(const Strings& fields);

  VersionLocks m_locks;
  std::multimap<std::string, RpmBuild> m_builds;
};

// `file` is the path as the tools see it. Throws an Error if it is not an RPM package.
RpmBuild identify_rpm(const Path& file, const std::string& shown_as, ToolEnvironment& tools);

}  // namespace provision

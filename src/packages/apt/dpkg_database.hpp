#pragma once

#include "host/file_view.hpp"
#include "packages/system/database.hpp"
#include "packages/system/lost_files.hpp"

namespace provision {

inline const Path k_dpkg_status{"/var/lib/dpkg/status"};

// This reads dpkg's status file, and apt's record of what was installed automatically.
class DpkgDatabase final : public PackageDatabase {
 public:
  explicit DpkgDatabase(const host::FileView& files);

 private:
  [[nodiscard]] std::vector<Strings> choices_in(std::string_view needs) const override;
  [[nodiscard]] Strings names_in(std::string_view relations) const override;
};

std::vector<std::string_view> paragraphs_of(std::string_view text);
// Returns "name:arch".
std::string full_name(std::string_view paragraph);
// Returns the first line of a field's value, in a paragraph of a Debian control file.
std::string_view control_field(std::string_view paragraph, std::string_view name);
// Returns an installed package's configuration files, except those that it no longer ships.
std::vector<Path> conffiles_in(std::string_view paragraph);

// Returns where dpkg keeps a package's "list", "postinst" or other such file.
Path dpkg_info_file(const InstalledPackage& package, const char* kind, const host::FileView& files);
// Maps the usual path of each file that another package has diverted to its new place.
std::map<Path, Path> diversions_of(const InstalledPackage& package, const host::FileView& files);

// Returns the needed files in dpkg's lists. Unless `whole`, it reads only a long list's start.
FileLists dpkg_file_lists(const Strings& names, bool whole, const PackageDatabase& installed,
                          const host::FileView& files);

// Returns whether a file that the package's programs may need is gone.
bool has_lost_files(const InstalledPackage& package, const PackageDatabase& installed,
                    const host::FileView& files);

// Returns whether dpkg would not put a package's file there: a `path-exclude` filters it out, a
// diversion moves it, or it is a configuration file, whose removal dpkg respects.
bool dpkg_leaves_out(const Path& path, const InstalledPackage& package,
                     const host::FileView& files);

}  // namespace provision

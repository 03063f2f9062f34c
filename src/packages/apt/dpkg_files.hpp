#pragma once

#include "packages/system/lost_files.hpp"

namespace provision {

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

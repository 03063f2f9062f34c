#pragma once

#include "packages/system/lost_files.hpp"

namespace provision {

// Where dpkg keeps a package's "list", "postinst" or other such file.
Path dpkg_info_file(const InstalledPackage& package, const char* kind, const host::FileView& files);
// Where the files of a package lie that others have moved aside, by their usual paths.
std::map<Path, Path> diversions_of(const InstalledPackage& package, const host::FileView& files);

// The needed files in dpkg's lists. Unless `whole`, it reads only the start of a long list.
FileLists dpkg_file_lists(const Strings& names, bool whole, const PackageDatabase& installed,
                          const host::FileView& files);

// Whether a file that the package's programs may need is gone.
bool has_lost_files(const InstalledPackage& package, const PackageDatabase& installed,
                    const host::FileView& files);

// Whether dpkg would not put a package's file there: a `path-exclude` filters it out, a diversion
// moves it, or it is a configuration file, whose removal dpkg respects.
bool dpkg_leaves_out(const Path& path, const InstalledPackage& package,
                     const host::FileView& files);

}  // namespace provision

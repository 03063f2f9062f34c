#pragma once

#include "resources/packages/lost_files.hpp"

namespace provision::resources {

// The needed files in dpkg's lists. Unless `whole`, it reads only the start of a long list.
FileLists dpkg_file_lists(const Strings& names, bool whole, const PackageDatabase& installed,
                          const host::FileView& files);

// Whether dpkg would not put a package's file there: a `path-exclude` filters it out, a diversion
// moves it, or it is a configuration file, whose removal dpkg respects.
bool dpkg_leaves_out(const Path& path, const InstalledPackage& package,
                     const host::FileView& files);

}  // namespace provision::resources

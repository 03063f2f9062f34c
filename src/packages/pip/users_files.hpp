#pragma once

#include "packages/conda/records.hpp"
#include "packages/pip/sources.hpp"

// These are the files of installed packages that no index or channel can give back.
namespace provision {

// Returns those that were edited, or all if the user has built the package.
std::vector<Path> users_files_of(const SitePackages& site, const std::string& name,
                                 const KnownSources& known);
// Returns all of a package's that are there, but for byte code.
std::vector<Path> present_files_of(const SitePackages& site, const std::string& name);

// Returns the edited files of the conda packages `names`. What another package has put in their
// place is no edit.
std::vector<Path> edited_conda_files(const Strings& names, const Path& prefix,
                                     const host::FileView& files, const User& user);

}  // namespace provision

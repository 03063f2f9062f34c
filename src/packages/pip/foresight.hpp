#pragma once

#include "engine/context.hpp"

// This is what the conda step before a pip step will do to their environment.
namespace provision {

// Returns the series of the Python that it brings, such as 3.12. It is empty if the one that is
// there stays.
std::string coming_python(const Path& python, const Context& context);
// Returns the versions of the Python packages that it brings, by their names on PyPI.
std::map<std::string, std::string> coming_conda_packages(const Path& python,
                                                         const Context& context);

// Installs the coming Python in the cache for this run, so that pip can solve before anything
// changes. The other packages are left out, since they may be gigabytes.
Path make_trial_python(const Path& python, const User& user, const Context& context);

}  // namespace provision

#pragma once

#include <nlohmann/json_fwd.hpp>

#include "engine/context.hpp"
#include "packages/conda/records.hpp"
#include "packages/conda/transaction.hpp"
#include "packages/pip/site_packages.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// Returns the whole record of each package that conda's `actions` link. conda gives it only for one
// that it would fetch, and it always looks in the caches that the user's settings name. `asked` is
// the command that has given the actions.
nlohmann::json whole_records(const nlohmann::json& actions, const CondaTransaction& transaction,
                             const Command& asked, const User& user, const Services& services);

// These functions describe the Python of a conda environment.

// `version` and `build` are those of the conda package `python`.
PythonBuild python_build(const std::string& version, const std::string& build);
std::optional<PythonBuild> python_in(const CondaRecords& records);
// A series is "3.12", or "3.14t" if free-threaded. Each has its own wheels and its own folder.
std::string series_of(const PythonBuild& python);
// Returns the new Python, if `solution` changes its series.
std::optional<PythonBuild> next_python(const CondaRecords& records, const Solution& solution);

// Returns that Python's site-packages, whether or not the Python itself is installed.
SitePackages site_of(const PythonBuild& python, const Path& prefix, const host::FileView& files,
                     const User& user);

}  // namespace provision

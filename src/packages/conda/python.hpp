#pragma once

#include "packages/conda/records.hpp"
#include "packages/pip/site_packages.hpp"
#include "packages/pip/transaction.hpp"

// The Python of a conda environment.
namespace provision {

// Of the package `python` with that version and build.
PythonBuild python_build(const std::string& version, const std::string& build);
std::optional<PythonBuild> python_in(const CondaRecords& records);
// "3.12", or "3.14t" for a free-threaded one. Each has its own wheels and its own folder.
std::string series_of(const PythonBuild& python);
// The Python that `solution` puts in place of one of another series.
std::optional<PythonBuild> next_python(const CondaRecords& records, const Solution& solution);

// What lies in that Python's folder, whether or not it is installed.
SitePackages site_of(const PythonBuild& python, const Path& prefix, const host::FileView& files,
                     const User& user);

}  // namespace provision

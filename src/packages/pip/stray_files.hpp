#pragma once

#include <set>

#include "engine/run/job.hpp"
#include "packages/pip/site_packages.hpp"

// pip overwrites a file that belongs to no package without a word.
namespace provision {

// Returns the modules, data and scripts of an environment that no package lists.
std::set<Path> stray_files(const SitePackages& site);

// Throws an Error if a wheel in `folder` would put other content in place of one of `strays`.
void require_spared(const std::set<Path>& strays, const Path& folder, const SitePackages& site,
                    const Job& job);

}  // namespace provision

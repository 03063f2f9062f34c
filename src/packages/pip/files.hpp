#pragma once

#include "packages/pip/site_packages.hpp"

// These functions compare an installed wheel's files with its RECORD.
namespace provision {

// Returns one that is gone. Of a package that pip did not take from an index, only the top modules
// count, since its packager may have left other files out. Headers count only if `is_deep`.
std::optional<Path> lost_file_of(const SitePackages& site, const std::string& name, bool is_deep);

// Returns those whose content is neither what it installed nor what another wheel put over that.
// Only files that are as new as `mark`, in its .dist-info, are read. An installer writes RECORD
// last.
std::vector<Path> edited_files_of(const SitePackages& site, const std::string& name,
                                  const char* mark = "RECORD");

}  // namespace provision

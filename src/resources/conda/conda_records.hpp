#pragma once

#include <map>

#include "host/file_view.hpp"

namespace provision::resources {

struct CondaRecord {
  std::string version;
  std::string build;
  Path file;
};

using CondaRecords = std::map<std::string, CondaRecord>;  // By name.

// From the names in conda-meta; no file is opened.
CondaRecords read_conda_records(const host::FileView& files, const Path& prefix);

// What `names` need, directly or not, that is not installed.
Strings missing_conda_dependencies(const host::FileView& files, const CondaRecords& records,
                                   Strings names);

}  // namespace provision::resources

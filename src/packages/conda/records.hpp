#pragma once

#include <map>

#include "engine/ledger/tidying.hpp"
#include "host/file_view.hpp"
#include "packages/python/needed.hpp"

namespace provision {

struct CondaRecord {
  std::string version;
  std::string build;
  Path file;

  [[nodiscard]] std::string state() const { return version + " " + build; }
};

using CondaRecords = std::map<std::string, CondaRecord>;  // The key is the name.

// It reads only the file names in conda-meta, and opens no file.
CondaRecords read_conda_records(const host::FileView& files, const Path& prefix);

// A kill can cut a record short.
bool is_readable(const host::FileView& files, const CondaRecord& record);
std::string name_in_dependency(const std::string& spec);
// A spec that cannot be judged accepts everything.
bool conda_spec_accepts(const std::string& spec, const CondaRecord& record);
// These return a package's dependencies, as specs and as names.
Strings conda_dependency_specs(const host::FileView& files, const CondaRecord& record);
Strings conda_dependencies(const host::FileView& files, const CondaRecord& record);
// Returns the files that a package installed, relative to the prefix.
Strings conda_files(const host::FileView& files, const CondaRecord& record);
// Returns only the files that the start of its record lists.
Strings first_conda_files(const host::FileView& files, const CondaRecord& record);
// Returns the address of the package's channel, or "" if the record does not tell.
std::string conda_channel_of(const host::FileView& files, const CondaRecord& record);
// `url` ends in "CHANNEL/PLATFORM/FILE".
std::string channel_in_address(const std::string& url);
Needed needed_conda_packages(const host::FileView& files, const CondaRecords& records,
                             Strings names);

// Takes out of `cached` the folders that an environment's files are symbolic links into, and
// returns them. Earlier releases made such environments under conda's setting always_softlink.
std::vector<Path> spare_linked_caches(std::vector<Stored>& cached, const Ledger& ledger,
                                      const Machine& machine);

}  // namespace provision

#pragma once

#include <map>

#include "host/file_view.hpp"
#include "packages/python/needed.hpp"

namespace provision {

struct CondaRecord {
  std::string version;
  std::string build;
  Path file;

  [[nodiscard]] std::string state() const { return version + " " + build; }
};

using CondaRecords = std::map<std::string, CondaRecord>;  // By name.

// From the names in conda-meta; no file is opened.
CondaRecords read_conda_records(const host::FileView& files, const Path& prefix);

// A kill can cut a record short.
bool is_readable(const host::FileView& files, const CondaRecord& record);
std::string name_in_dependency(const std::string& spec);
// True too for a spec that cannot be judged.
bool conda_spec_accepts(const std::string& spec, const CondaRecord& record);
// What a package depends on, as specs and as names.
Strings conda_dependency_specs(const host::FileView& files, const CondaRecord& record);
Strings conda_dependencies(const host::FileView& files, const CondaRecord& record);
// What a package installed, relative to the prefix.
Strings conda_files(const host::FileView& files, const CondaRecord& record);
// As many of those as the start of its record lists.
Strings first_conda_files(const host::FileView& files, const CondaRecord& record);
// The address of the channel that it came from. Empty if the record does not tell.
std::string conda_channel_of(const host::FileView& files, const CondaRecord& record);
// Of "CHANNEL/PLATFORM/FILE".
std::string channel_in_address(const std::string& url);
Needed needed_conda_packages(const host::FileView& files, const CondaRecords& records,
                             Strings names);

}  // namespace provision

#pragma once

#include "packages/dnf/rpm_database.hpp"
#include "packages/system/transaction.hpp"
#include "packages/system/work.hpp"

namespace provision {

// Where dnf notes which stream of a module is enabled. `stream` is NAME:STREAM.
Path stream_file(const std::string& stream);

// assess(), and the module streams to enable.
PackageWork assess_rpm(const PackageTransaction& transaction, const RpmDatabase& installed,
                       const host::FileView& files);

// The system's locks, less those that the transaction may move.
VersionLocks locks_for(const PackageTransaction& transaction, const RpmDatabase& installed);

// rpm's spelling of name:arch.
std::string spec_of(const std::string& name);

}  // namespace provision

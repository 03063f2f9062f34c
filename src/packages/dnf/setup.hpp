#pragma once

#include "engine/context.hpp"
#include "packages/dnf/version_locks.hpp"
#include "packages/system/transaction.hpp"
#include "util/ini.hpp"

namespace provision {

enum class RpmRun {
  trial,  // Its logs and records go to scratch.
  real,
};

// Returns dnf or yum with the options that select set_up_rpm()'s configuration.
Strings rpm_program(const RpmTool& tool, RpmRun run);

// Gives dnf or yum a copy of the configuration, repositories and keys that `files` shows, with
// mirrors applied, `locks` in place of the system's, and up-to-date metadata of its own. Returns
// warnings about repositories that are not provision's; one of its own that fails is an Error.
Strings set_up_rpm(const PackageOptions& options, const VersionLocks& locks,
                   const host::FileView& files, const Services& services);

// Does the same with no repositories, for installing files alone.
void set_up_rpm_for_files(const PackageOptions& options, const VersionLocks& locks,
                          const host::FileView& files, const Services& services);
// Returns the repositories of the latest set-up.
Ini repositories_in_use(const Services& services);

// Returns whether set_up_rpm() takes a planned file into account.
bool is_copied_for_rpm(const Path& path, const RpmTool& tool);

}  // namespace provision

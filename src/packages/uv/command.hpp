#pragma once

#include "packages/pip/installer.hpp"
#include "packages/uv/program.hpp"
#include "packages/uv/settings.hpp"

namespace provision {

// How one run of uv is set up.
struct UvRun {
  Uv& uv;
  IndexSettings settings;
  const User& user;
  const Services& services;
  Sources sources = Sources::usual;
  bool stands_for_pip =
      false;  // Then it must do just what pip would, so its own settings are ignored.
};

// The indexes that pip would ask for a transaction, as the recipe and the settings name them.
Strings indexes_of(const PipTransaction& transaction, const UvRun& run);
// Finds or fetches the program. The pinned one is looked for only where the packages are.
Path uv_program(const PipTransaction& transaction, const UvRun& run);
// Makes arguments that start with "uv" ready to run.
Command uv_command(Strings arguments, const PipTransaction& transaction, const UvRun& run);

// Returns whether uv can install below `folder` with links to its cache, which take no space.
bool shares_files_with_cache(const Path& folder, const UvRun& run);

}  // namespace provision

#pragma once

#include "engine/context.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// These functions find system packages that are installed, but have lost files.
namespace provision {

// The key is the package's name.
using FileLists = std::map<std::string, Strings>;

// Returns whether a package's file is one that its programs may need. Administrators and image
// builders delete documentation, configuration and caches on purpose.
bool is_needed_file(std::string_view path);

// Returns the installed packages that `transaction` asks for, and all that they require.
Strings packages_relied_on(const PackageTransaction& transaction, const PackageDatabase& installed);

// Returns the first of `paths` that is gone and that `is_excused` does not excuse. It looks at no
// more than `most` of them, spread evenly.
std::optional<Path> first_lost(const Strings& paths, size_t most, const host::FileView& files,
                               const std::function<bool(const Path&)>& is_excused);

}  // namespace provision

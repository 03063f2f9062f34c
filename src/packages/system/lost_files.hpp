#pragma once

#include "engine/context.hpp"
#include "packages/system/database.hpp"
#include "packages/system/transaction.hpp"

// The system's packages that are on record, but have lost files.
namespace provision {

// By the name of a package.
using FileLists = std::map<std::string, Strings>;

// Whether a package's file is one that its programs may need. Administrators and image builders
// delete documentation, configuration and caches on purpose.
bool is_needed_file(std::string_view path);

// The installed packages that `transaction` asks for, with all that they cannot do without.
Strings packages_relied_on(const PackageTransaction& transaction, const PackageDatabase& installed);

// The first of `paths` that is gone and that `is_excused` does not excuse. It looks at no more than
// `most` of them, spread evenly.
std::optional<Path> first_lost(const Strings& paths, size_t most, const host::FileView& files,
                               const std::function<bool(const Path&)>& is_excused);

}  // namespace provision

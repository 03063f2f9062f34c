#pragma once

#include "app/input.hpp"
#include "engine/ledger/ledger.hpp"

// Which file a recipe came from, so that an edit is told from another project of the same name.
namespace provision {

// Both are unset for a shipped recipe, a pipe and a bundle.
std::optional<Path> recipe_file_of(const Input& input);
std::optional<Reading> reading_of(const Input& input);

// A warning, if another file that is still there last made changes under this recipe's name.
Strings name_clash_of(const Input& input, const Ledger& ledger);

}  // namespace provision

#pragma once

#include "app/input.hpp"
#include "engine/ledger/ledger.hpp"

// These functions track a recipe's file, to tell an edit from another project of the same name.
namespace provision {

// Both return nothing for a shipped recipe, a pipe or a bundle.
std::optional<Path> recipe_file_of(const Input& input);
std::optional<Reading> reading_of(const Input& input);

// Returns a warning if this recipe's name was last applied from another file that still exists.
Strings name_clash_of(const Input& input, const Ledger& ledger);

}  // namespace provision

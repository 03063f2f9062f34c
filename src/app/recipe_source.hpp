#pragma once

#include "app/input.hpp"
#include "app/request.hpp"
#include "engine/ledger/ledger.hpp"
#include "engine/tool_environment.hpp"

// These functions track a recipe's file, to tell an edit from another project of the same name.
namespace provision {

// Both return nothing for a shipped recipe, a pipe or a bundle.
std::optional<Path> recipe_file_of(const Input& input);
std::optional<Reading> reading_of(const Input& input);

// Returns a warning if this recipe's name was last applied from another file that still exists.
Strings name_clash_of(const Input& input, const Ledger& ledger);

// The records store indexes and channels without their credentials. This maps each stored address
// to the full one in the recipe `file`, if that still has it and its variables are given.
void restore_credentials(const Path& file, const PlanRequest& request, ToolEnvironment& tools);

}  // namespace provision

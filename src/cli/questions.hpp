#pragma once

#include "catalog/catalog.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"

namespace provision::cli {

// recipe.yaml, or with a number if that is taken.
std::string free_recipe_name();

// Asks at the terminal what init's flags would say, until that can work on the machine. Throws an
// Error if the input ends.
Options ask_for_stack(Options options, const Facts& facts, const stack::Catalog& catalog,
                      Console& console);

}  // namespace provision::cli

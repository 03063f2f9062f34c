#pragma once

#include "lock/bundle.hpp"
#include "recipe/recipe.hpp"

// These functions put a recipe's own files into a bundle, and find them there again.
namespace provision::lock {

// Adds the recipe that lies at `path`, what it includes, and the files that `part` names.
void add_recipe(BundleWriter& bundle, const recipe::Recipe& recipe, const Path& path,
                const recipe::Part& part);

// Points the absolute paths of those files at their copies.
void follow_moves(recipe::Recipe& recipe, const OpenBundle& bundle);

}  // namespace provision::lock

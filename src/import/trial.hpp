#pragma once

#include "import/draft.hpp"
#include "recipe/recipe.hpp"
#include "stack/stack.hpp"

namespace provision::draft {

// Loads the draft's text as a recipe. Throws an Error if it is not a valid one.
recipe::Recipe recipe_of(const Draft& draft);
// The request has the draft's extras turned on.
stack::Request request_of(const Draft& draft, const Facts& facts);

}  // namespace provision::draft

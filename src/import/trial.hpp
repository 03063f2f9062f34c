#pragma once

#include "import/draft.hpp"
#include "recipe/recipe.hpp"
#include "stack/stack.hpp"

namespace provision::draft {

// As the loader reads its text. Throws an Error if that is no recipe.
recipe::Recipe recipe_of(const Draft& draft);
// With its extras on.
stack::Request request_of(const Draft& draft, const Facts& facts);

}  // namespace provision::draft

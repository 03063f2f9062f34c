#pragma once

#include "engine/kind.hpp"
#include "stack/expected.hpp"
#include "stack/stack.hpp"

namespace provision::stack {

// Returns what the resolved stack should look like on the machine of `setting`.
Expectation expectation_of(const Request& request, const Resolution& resolution,
                           const Catalog& catalog, Setting setting);

// Returns every library that the catalog knows of a toolkit or of cuDNN, newest first.
Strings known_libraries(const Facts& facts, const Catalog& catalog);

}  // namespace provision::stack

#pragma once

#include "engine/operation.hpp"

namespace provision {

// All that the operation does, in one line with no secret. Saved plans are bound to these words,
// so a change to them needs a new format version.
std::string operation_text(const Operation& operation);
// Binds what those words hide too, such as an address's login. Only secret variables are left out.
std::string operation_hash(const Operation& operation);

// Whether an open step that was shown as `shown` may turn out to take `operation`: what an earlier
// step leaves at a path decides whether it must be made, or only given its attributes.
bool follows_from(const std::string& operation, const Strings& shown);

}  // namespace provision

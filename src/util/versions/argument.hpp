#pragma once

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision::versions {

// A package specification is handed to conda or pip as it was written. Throws an Error, whose
// message is the reason alone, if they could take it for more than one package.
inline void require_plain_argument(std::string_view text) {
  if (contains(text, "\t") || printable(text) != text) {
    throw Error("it holds a control character");
  }
  if (trim(text).starts_with('-')) {
    throw Error("it starts with '-', like an option");
  }
}

}  // namespace provision::versions

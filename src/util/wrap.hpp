#pragma once

#include "util/text.hpp"

namespace provision {

// Breaks `text` into lines that are shorter than `width`, between words but not inside `a command`.
// The lines after the first are indented by `hang`.
Strings wrap(std::string text, size_t hang, size_t width);

}  // namespace provision

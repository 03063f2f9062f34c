#pragma once

#include <string>

#include "recipe/value.hpp"
#include "util/path.hpp"

namespace provision {

// One thing that a recipe, or its stack, asks for.
struct Resource {
  std::string kind;
  Value keys;
  Position position;
  Path folder;            // Where its relative paths start.
  std::string reason;     // Why the stack wants it. Empty for what the recipe states itself.
  std::string component;  // Which part of the stack does, where that is system-wide.

  [[nodiscard]] bool is_absent() const { return keys["state"].text == "absent"; }
};

}  // namespace provision

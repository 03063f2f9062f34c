#pragma once

#include <string>

#include "recipe/value.hpp"
#include "util/path.hpp"

namespace provision {

// A resource is one thing that a recipe, or its stack, asks for.
struct Resource {
  std::string kind;
  Value keys;
  Position position;
  Path folder;            // Its relative paths start here.
  std::string reason;     // This says why the stack wants it. It is empty if the recipe states it.
  std::string component;  // This system-wide part of the stack wants it, if any does.

  [[nodiscard]] bool is_absent() const { return keys["state"].text == "absent"; }
};

}  // namespace provision

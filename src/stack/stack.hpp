#pragma once

#include "model/facts.hpp"
#include "model/resource.hpp"
#include "recipe/shape.hpp"
#include "stack/catalog.hpp"

namespace provision::stack {

struct Choice {
  std::string component;
  std::string version;
  std::string from;
  std::string why;
};

// A stack with nothing left open, and the resources that build it.
struct Resolution {
  std::vector<Choice> choices;
  std::vector<Resource> resources;
  Strings warnings;
  bool needs_gpu = false;
};

recipe::Shape stack_shape();

// A pure function of its arguments. Throws an Error for a stack that cannot work. `folder` is
// where the stack's relative paths start.
Resolution resolve(const Value& stack, const std::string& recipe_name, const Path& folder,
                   const Facts& facts, const Catalog& catalog);

}  // namespace provision::stack

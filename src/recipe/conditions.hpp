#pragma once

#include "host/facts.hpp"
#include "recipe/shape.hpp"

namespace provision::recipe {

Shape target_shape();
Shape when_shape();

// Returns the first key of a `when` or `target` that the facts do not meet, or null.
const Value* first_mismatch(const Value& conditions, const Facts& facts);

// Throws an Error that names both what the recipe is for and what the machine is.
void require_target(const Value& target, const Facts& facts);

// Returns the name, release and processor of the first system that `targets` allow.
Facts first_system_of(const std::vector<Value>& targets);

}  // namespace provision::recipe

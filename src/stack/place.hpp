#pragma once

#include "stack/stack.hpp"

namespace provision::stack {

inline constexpr const char* k_system_python = "/usr/bin/python3";

// Where Python packages go.
struct Place {
  std::string key;   // "name" or "prefix" of a conda environment, or "python" for an interpreter.
  std::string text;  // As the recipe writes it.

  [[nodiscard]] bool is_conda() const { return key != "python"; }
  bool operator==(const Place& other) const { return text == other.text; }
};

// "system" for apt, dnf and yum. Empty if the recipe leaves it open.
std::string source_of(const Value& component);
// Unset for a resource that installs no Python packages.
std::optional<Place> place_of(const Resource& resource);
// The stack's own. A stack of CUDA alone serves the recipe's first environment with a framework.
Place place_of(const Request& request, const Catalog& catalog);
// Whether the stack itself asks for anything of Python's.
bool has_python_side(const Value& stack, const Catalog& catalog);
// Returns whether the stack has the key of that framework, or of one that extends it.
bool has_key_for(const Framework& framework, const Value& stack, const Catalog& catalog);
// cuDNN and TensorRT, which are built for a toolkit.
bool is_library(const std::string& component);
// Whether what comes from there lies outside any Python environment.
bool is_system_wide(const std::string& from);
// A key that is given, and is not `false`.
bool is_on(const Value& component);

}  // namespace provision::stack

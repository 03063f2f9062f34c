#pragma once

#include <functional>

#include "catalog/catalog.hpp"

// These functions read what conda's and pip's specifications say about a stack.
namespace provision::stack {

// This is one thing that the recipe says about a component's version.
struct Limit {
  std::string text;
  Position position;
  std::function<bool(const std::string&)> admits;
  Strings mentioned;   // These versions occur in its text.
  bool names = false;  // It names one version or series, as against a range.
};

Limit range_limit(const std::string& range, const Position& position);

// A mention holds what a specification says about a package.
struct Mention {
  std::string component;
  std::optional<Limit> limit;
  std::string build;  // It is "11.8" for torch==2.3.1+cu118, and "12" for jax[cuda12].
  std::string package;
  bool for_cpu = false;   // It names a build without CUDA.
  bool is_built = false;  // It names one build of conda's, as an export does.
};

// Reads the package's name and version, and leaves its `component` empty.
Mention package_in(const Value& spec, const std::string& from);
// Also finds its component, if it has one, and the build that its extras or its name select.
Mention component_in(const Value& spec, const std::string& from, const Catalog& catalog);
// Returns nothing unless the package is a component of the stack.
std::optional<Mention> mention_in(const Value& spec, const std::string& from,
                                  const Catalog& catalog);
// Returns "11.8" for text that ends in "cu118", and empty text if there is no such tag.
std::string cuda_of_tag(const std::string& text);

// Returns whether a requirement names a build for the CPU or for another maker's devices.
bool lacks_cuda(const std::string& requirement);

// An item of the stack's `packages` may be written for conda or for pip.
void check_package(const std::string& spec);
// Returns `usual`, which is "conda" or "pip", unless only the other can install the package.
std::string manager_of(const std::string& spec, const std::string& usual, const Catalog& catalog);
// Returns "numpy==1.18.*" for "numpy=1.18".
std::string as_pip_requirement(const std::string& spec);
// The result has one requirement for each project.
Strings merge_requirements(const Strings& requirements);

}  // namespace provision::stack

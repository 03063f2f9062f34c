#pragma once

#include <map>

#include "catalog/catalog.hpp"
#include "doctor/finding.hpp"
#include "engine/machine.hpp"
#include "host/card_census.hpp"
#include "recipe/recipe.hpp"
#include "stack/expected.hpp"

namespace provision::doctor {

using Variables = std::map<std::string, std::string>;

// The recipe that a machine is held to.
struct Wanted {
  recipe::Part part;
  std::vector<Value> targets;
  Expectation expected;  // Empty if its stack has no solution.
  bool needs_gpu = false;
};

// How a real start of CUDA went.
struct Trial {
  bool passed = false;
  std::string failure;
  std::vector<host::CountedCard> cards;
};

struct Subject {
  const Machine& machine;
  const stack::Catalog& catalog;
  // Of the user's terminal. For a tree they are unset, and its start-up files are read instead.
  std::optional<Variables> variables;
  Wanted wanted;
  std::optional<Trial> trial;
  std::string new_terminal_path;  // On Windows, where an open terminal keeps the Path that it had.
};

// A row of the catalog's `fixes`, and what its <words> stand for.
struct AutoFix {
  std::string name;
  std::map<std::string, Value> words;
  std::string finding;
};

// What a bug report needs to know, as names and values.
using Inventory = std::vector<std::pair<std::string, std::string>>;

struct Examination {
  Diagnosis diagnosis;
  std::vector<AutoFix> auto_fixes;
  std::optional<Path> conda_prefix;  // Of the Python that was examined.
  std::map<std::string, Inventory> inventories;

  [[nodiscard]] bool can_fix(const std::string& id) const {
    return std::ranges::find(auto_fixes, id, &AutoFix::finding) != auto_fixes.end();
  }
};

// Only reads files.
Examination examine(const Subject& subject);

// The text of a recipe that takes these fixes, in the catalog's order.
std::string fixing_recipe(const std::string& name, const std::vector<AutoFix>& auto_fixes,
                          const stack::Catalog& catalog);

}  // namespace provision::doctor

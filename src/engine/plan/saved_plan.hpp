#pragma once

#include "engine/plan/plan.hpp"
#include "engine/plan/saved_operation.hpp"
#include "recipe/recipe.hpp"

namespace provision {

// What a step was to do, and the state that it relied on. It holds no secret.
struct SavedStep {
  std::string id;
  std::string title;
  std::string why;
  std::string user;
  bool exact = true;
  bool destructive = false;
  std::vector<SavedOperation> operations;
  std::vector<PackageChange> packages;
  std::map<std::string, std::string> relies_on;  // Digests by path.
  Strings diffs;
};

// A recipe file. One that holds credentials is left out, and must be in place.
struct SavedText {
  FileType type = FileType::missing;
  std::string sha256;
  std::optional<std::string> text;
};

// All that is needed to plan again, and what that must come to.
struct SavedPlan {
  std::string recipe;  // As it was named.
  Path folder;
  std::map<std::string, SavedText> texts;                       // By path.
  std::map<std::string, std::optional<std::string>> variables;  // Unset if it holds credentials.
  Strings extras;
  Strings upgrades;
  std::optional<std::string> user;  // If that is not who planned.
  bool for_tree = false;
  std::vector<SavedStep> steps;  // Those that change something.
  Strings checks;
  bool prunes = false;
  Strings replaced;   // Names of recipes.
  std::string image;  // --image
  bool first_boot = true;
  std::optional<std::string> lock;  // Its text, under --locked.
  std::string recipe_hash;          // Empty in the plans of earlier releases.
};

SavedStep saved_step(const Step& step, const Machine& machine);
Strings saved_checks(const Plan& plan);
SavedText saved_text(const recipe::Text& text);
// Binds the files and variables that a plan leaves out: all but the values of secret variables.
std::string recipe_hash(const recipe::Recipe& recipe, const SavedPlan& saved);

// Throws an Error that names what has moved, unless each step of `now` that changes something is
// one of `saved`. Steps that are done by now do not count.
void require_unmoved(const SavedPlan& saved, const Plan& now, const Machine& machine);

}  // namespace provision

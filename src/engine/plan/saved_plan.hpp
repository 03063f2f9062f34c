#pragma once

#include "engine/plan/plan.hpp"
#include "engine/plan/saved_operation.hpp"
#include "recipe/recipe.hpp"

namespace provision {

// This says what a step was to do, and the state that it relied on. It holds no secret.
struct SavedStep {
  std::string id;
  std::string title;
  std::string why;
  std::string user;
  bool exact = true;
  bool destructive = false;
  std::vector<SavedOperation> operations;
  std::vector<PackageChange> packages;
  std::map<std::string, std::string> relies_on;  // This maps a path to its digest.
  Strings diffs;
  Strings breaks;
};

// This is one recipe file. One that holds credentials is left out, and must be in place.
struct SavedText {
  FileType type = FileType::missing;
  std::string sha256;
  std::optional<std::string> text;
};

// This holds all that is needed to plan again, and the steps that the new plan must match.
struct SavedPlan {
  std::string recipe;  // It is as the user named it.
  Path folder;
  std::map<std::string, SavedText> texts;  // The key is a path.
  // A value that holds credentials is unset.
  std::map<std::string, std::optional<std::string>> variables;
  Strings extras;
  Strings upgrades;
  Strings cards;
  std::string driver;
  std::optional<std::string> user;  // It is set if the target user is not the one who planned.
  bool for_tree = false;
  std::vector<SavedStep> steps;  // Only steps that change something are kept.
  Strings checks;
  bool prunes = false;
  Strings replaced;   // These are names of recipes.
  std::string image;  // This is the value of --image.
  bool first_boot = true;
  std::optional<std::string> lock;  // Under --locked, this is the lock's text.
  std::string recipe_hash;          // It is empty in the plans of earlier releases.
};

SavedStep saved_step(const Step& step, const Machine& machine);
Strings saved_checks(const Plan& plan);
SavedText saved_text(const recipe::Text& text);
// Hashes the files and variables that a plan leaves out, except the values of secret variables.
std::string recipe_hash(const recipe::Recipe& recipe, const SavedPlan& saved);

// Throws an Error that names what has moved, unless each step of `now` that changes something is
// one of `saved`. Steps that are done by now do not count.
void require_unmoved(const SavedPlan& saved, const Plan& now, const Machine& machine);

}  // namespace provision

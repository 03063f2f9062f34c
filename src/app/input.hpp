#pragma once

#include "app/request.hpp"
#include "engine/plan/plan_file.hpp"
#include "lock/lock_file.hpp"

namespace provision {

// What a request names: a recipe, or a saved plan or a bundle and the recipe in that.
struct Input {
  PlanRequest request;  // With a saved plan's choices.
  recipe::Recipe recipe;
  std::optional<PlanFile> saved;
  std::optional<lock::LockFile> lock;  // Under --locked.
  bool is_bundle = false;
};

recipe::Shape whole_recipe_shape();
Input read_input(const PlanRequest& request);
// RECIPE.lock beside the recipe, or in the working folder for one that is no file.
Path lock_path(const Input& input);
// Unset if there is no such file.
std::optional<lock::LockFile> read_lock(const Path& path);
// The name of the recipe in a file, which need not be valid any more.
std::string name_in_recipe(const std::string& file, const PlanRequest& request);

// `plan` with all that is needed to make it again.
SavedPlan saved_plan(const Input& input, const Machine& machine, const Plan& plan);

}  // namespace provision

#pragma once

#include "cli/options.hpp"
#include "plan/plan_file.hpp"

namespace provision::cli {

// What the command line names: a recipe, or a saved plan and the recipe that it holds.
struct Input {
  Options options;  // With a saved plan's choices.
  recipe::Recipe recipe;
  std::optional<plan::PlanFile> saved;
};

recipe::Shape whole_recipe_shape();
Input read_input(const Options& options);
// The name of the recipe in a file, which need not be valid any more.
std::string name_in_recipe(const std::string& file, const Options& options);

// `plan` with all that is needed to make it again.
plan::SavedPlan saved_plan(const Input& input, const resources::Machine& machine,
                           const plan::Plan& plan);

}  // namespace provision::cli

#pragma once

#include "app/input.hpp"
#include "engine/ledger/ownership.hpp"
#include "engine/plan/plan.hpp"
#include "image/checklist.hpp"
#include "stack/stack.hpp"

namespace provision {

// Where no condition names a system, provision.exe takes it to be Windows.
std::vector<Value> with_own_system(std::vector<Value> conditions);
// A new install that the recipe allows, and that suits its stack best.
Facts best_target(const recipe::Recipe& recipe, const stack::Catalog& catalog);
// The machine that the request names: this one, a tree, or a preview.
Machine machine_for(const PlanRequest& request, const recipe::Recipe& recipe);

// Whether an image gets the unit that verifies it.
bool has_first_boot(const PlanRequest& request, const Machine& machine);

// A recipe taken through the stages before planning, for one machine.
struct Project {
  Project(const recipe::Recipe& recipe, Machine for_machine, const stack::Catalog& catalog,
          const PlanRequest& request = {}, const lock::LockFile* locks = nullptr);

  [[nodiscard]] image::Checklist checklist() const;

  std::string name;
  recipe::Texts texts;
  Machine machine;
  recipe::Part part;  // The stack's resources come first.
  stack::Resolution stack;
  Goals goals;
  Expectation expected;
  std::optional<Lock> lock;    // Under --locked, with the recipe's credentials.
  std::vector<Mirror> logins;  // Which an image's repositories are written without.

 private:
  void add_image_goals(const PlanRequest& request);
};

}  // namespace provision

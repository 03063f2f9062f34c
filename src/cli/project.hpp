#pragma once

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "engine/ledger/ownership.hpp"
#include "engine/plan/plan.hpp"
#include "image/checklist.hpp"
#include "stack/stack.hpp"

namespace provision::cli {

// Where no condition names a system, provision.exe takes it to be Windows.
std::vector<Value> with_own_system(std::vector<Value> conditions);
// A new install that the recipe allows, and that suits its stack best.
Facts best_target(const recipe::Recipe& recipe, const stack::Catalog& catalog);
// The machine that the flags name: this one, a tree, or an imagined one.
Machine machine_for(const Options& options, const recipe::Recipe& recipe);

// Whether an image gets the unit that verifies it.
bool has_first_boot(const Options& options, const Machine& machine);

// A recipe taken through the stages before planning, for one machine.
struct Project {
  Project(const recipe::Recipe& recipe, Machine for_machine, const stack::Catalog& catalog,
          const Options& options = {}, const lock::LockFile* locks = nullptr);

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
  void add_image_goals(const Options& options);
};

// A project with the means to plan and apply it.
class Workspace {
 public:
  Workspace(const Options& options, Console& console) : Workspace(read_input(options), console) {}
  Workspace(Input input, Console& console);
  // With an empty recipe, for the commands that work from the records alone.
  static Workspace without_recipe(const Options& options, Console& console);

  [[nodiscard]] const Input& input() const { return m_input; }
  [[nodiscard]] const Project& project() const { return m_project; }
  [[nodiscard]] const Services& services() const { return m_services; }
  // Read when they are first asked for, which a run does under its lock.
  LedgerFile& ledger_file();
  [[nodiscard]] WantedThings wanted_things(const Named& named);
  // The recipes whose things go, as far as this one does not want them.
  [[nodiscard]] const Strings& replaced() const { return m_replaced; }
  // These two make the plan one that takes back. `subject` is for the heading.
  void undo(const std::string& recipe, Effects effects, std::string subject, Strings unrecoverable);
  void remove(const std::string& recipe);

  // With the stack's warnings, and what --prune and --replace add. Call it once. Solving for a
  // saved plan throws an Error if that is stale.
  [[nodiscard]] Plan plan(Depth depth);
  [[nodiscard]] std::string heading() const;
  // The heading, the stack, the steps and the warnings.
  [[nodiscard]] Lines text_of(const Plan& plan) const;

 private:
  ReversalGoals reversal_for(const Named& named, Depth depth);
  void annotate(Plan& plan);  // With what only the records can tell.
  // What the recipe owns and no longer names.
  const Reversal& unnamed(const Named& named);
  Effects dropped(const Named& named);
  std::vector<Step> leftovers(const Named& named);

  Input m_input;
  Project m_project;
  StateFolder m_state;
  ToolEnvironment m_tools;
  fetch::Downloader m_downloader;
  Services m_services;
  std::optional<LedgerFile> m_ledger_file;
  Strings m_replaced;
  std::optional<Effects> m_undone;
  std::optional<Reversal> m_unnamed;
  Strings m_unrecoverable;
  std::set<std::string> m_dropped;  // The keys of what the plan takes back without --prune.
  Strings m_spared;                 // Warnings of what was dropped, and has been changed since.
  std::string m_subject;            // Empty unless the plan only takes back.
};

}  // namespace provision::cli

#pragma once

#include "app/project.hpp"
#include "engine/ledger/ownership.hpp"

namespace provision {

// A project with the means to plan and apply it.
class Workspace {
 public:
  Workspace(const PlanRequest& request, const EventSink& events)
      : Workspace(read_input(request), events) {}
  Workspace(Input input, const EventSink& events);
  // With an empty recipe, for the commands that work from the records alone.
  static Workspace without_recipe(const PlanRequest& request, const EventSink& events);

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
  // What the plan takes back, such as "remove old". Empty unless that is all that it does.
  [[nodiscard]] const std::string& subject() const { return m_subject; }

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

}  // namespace provision

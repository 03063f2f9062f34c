#pragma once

#include "engine/operation.hpp"
#include "host/user.hpp"

namespace provision {

enum class Action { none, create, change, remove, run };

std::string_view name_of(Action action);

struct FileDiff {
  Path path;
  std::string text;
};

// The plan saw the file in this state. An exact step stops if it has changed by then.
struct Reliance {
  Path path;
  std::string digest;
};

// The steps that fix what a killed run left have this kind.
inline constexpr const char* k_repair = "repair";

// This says who must be able to read the files that a step writes.
enum class Readers { unknown, all_users, root_only };

// A step that must run after each change to a resource has one of these for that resource.
struct Watch {
  std::string key;   // This is the `watched_as` of the resource's steps.
  Strings watchers;  // These are the ids of all the steps that watch it.
};

// A step is a part of a plan, as plain data.
struct Step {
  std::string id;
  std::string kind;
  std::string title;
  std::string component;  // This component of the stack asks for the step, if any does.
  Strings resources;      // The step serves the resources with these ids.
  Position position;
  Strings waits_for;
  User user;
  Readers readers = Readers::unknown;
  std::string watched_as;  // Its change is recorded under this key, until its watchers have run.
  std::vector<Watch> watching;
  Strings notifies;  // This has the `listens_as` of each goal that has it in `on_change`.

  Action action = Action::none;
  Strings findings;    // These say how the machine differs from the recipe.
  std::string reason;  // This says why the stack wants it.
  std::vector<Operation> operations;
  std::vector<Reliance> relies_on;
  // This says why the step cannot be planned exactly. It is empty for an exact step.
  std::string open_because;
  bool needs_root = false;
  bool needs_reboot = false;   // Once it has run, a reboot is owed until the next boot.
  bool disturbs_gpus = false;  // It changes the driver or reboots, so the cards must be idle.
  bool destructive = false;
  Strings breaks;  // It is destructive because these environments stop working.
  bool reversible = true;
  bool takes_back = false;  // It undoes what an earlier run did.
  bool is_met_now = false;  // It is in the plan only because an earlier step may make it necessary.

  // These are only shown to the user.
  Strings notes;
  bool shows_output = false;  // Its program is the user's own, so what that prints is shown.
  std::vector<FileDiff> diffs;
  std::vector<Strings> commands;
  std::string activation;  // This command activates the step's environment.

  std::vector<Download> downloads;  // provision makes these downloads itself.
  // This much is still to be fetched, by provision or a package manager.
  uint64_t download_bytes = 0;
  uint64_t disk_bytes = 0;
  bool sizes_known = true;

  [[nodiscard]] bool changes() const { return action != Action::none; }
  [[nodiscard]] bool is_exact() const { return open_because.empty(); }
  [[nodiscard]] std::string why() const;
  [[nodiscard]] std::vector<PackageChange> packages() const;
  // Returns whether it changes the packages of a Python or of a conda environment.
  [[nodiscard]] bool is_for_python() const;
  // Returns whether it adds so many of them that only the log and -v should list them.
  [[nodiscard]] bool adds_long_list(const std::vector<PackageChange>& changes) const;
  // Returns null unless the step runs an installer.
  [[nodiscard]] const Installer* installer() const;

  // Records a difference. Differences of several sorts make the action a change.
  void found(Action needed, std::string finding);
};

}  // namespace provision

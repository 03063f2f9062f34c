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

// A file as the plan saw it. An exact step stops if it is otherwise by then.
struct Reliance {
  Path path;
  std::string digest;
};

// The kind of the steps that fix what a killed run left.
inline constexpr const char* k_repair = "repair";

// Who must be able to read the files that a step writes.
enum class Readers { unknown, all_users, root_only };

// A part of a plan, as plain data.
struct Step {
  std::string id;
  std::string kind;
  std::string title;
  std::string component;  // Of the stack, if that asks for it.
  Strings resources;      // Ids of those that it serves.
  Position position;
  Strings waits_for;
  User user;
  Readers readers = Readers::unknown;

  Action action = Action::none;
  Strings findings;    // How the machine differs from the recipe.
  std::string reason;  // Why the stack wants it.
  std::vector<Operation> operations;
  std::vector<Reliance> relies_on;
  std::string open_because;  // Empty for an exact step.
  bool needs_root = false;
  bool needs_reboot = false;   // Once it has run, a reboot is owed until the next boot.
  bool disturbs_gpus = false;  // It changes the driver or reboots, so the cards must be idle.
  bool destructive = false;
  bool reversible = true;
  bool takes_back = false;  // What an earlier run did.
  bool is_met_now = false;  // It is in the plan only because an earlier step may make it necessary.

  // For the reader.
  Strings notes;
  std::vector<FileDiff> diffs;
  std::vector<Strings> commands;
  std::string activation;  // What activates the environment that this step keeps.

  std::vector<Download> downloads;  // That provision makes itself.
  uint64_t download_bytes = 0;      // Still to come, a package manager's included.
  uint64_t disk_bytes = 0;
  bool sizes_known = true;

  [[nodiscard]] bool changes() const { return action != Action::none; }
  [[nodiscard]] bool is_exact() const { return open_because.empty(); }
  [[nodiscard]] std::string why() const;
  [[nodiscard]] std::vector<PackageChange> packages() const;
  // Null unless the step runs one.
  [[nodiscard]] const Installer* installer() const;

  // Records a difference. Differences of several sorts make the action a change.
  void found(Action needed, std::string finding);
};

}  // namespace provision

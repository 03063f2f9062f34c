#pragma once

#include <chrono>

#include "fetch/network.hpp"
#include "host/facts.hpp"
#include "recipe/recipe.hpp"
#include "verify/depth.hpp"

// What the functions of app/ are asked to do.
namespace provision {

// The machine to work on, and the way to its records and to the network.
struct Target {
  std::optional<Path> root;
  std::optional<std::string> user;
  std::string image;  // "machine" or "container"; empty unless this builds one from inside.
  std::optional<Path> state_directory;
  std::optional<Path> cache_directory;
  std::optional<Path> catalog;
  bool has_sites_catalog = false;  // `catalog` comes from the site's defaults.
  Network network;                 // Only what was given. network_of() fills in the rest.
  // Either of these makes a preview: of a new install, or of the machine that has those facts.
  bool fresh = false;
  std::optional<Facts> facts;
};

// What a plan is made for.
enum class Purpose { read, plan, apply, check, verify, fix, undo, remove, lock, bundle };

// A recipe with the user's choices, on a target.
struct PlanRequest : Target {
  Purpose purpose = Purpose::read;
  std::string recipe;  // A file, a shipped recipe's name, or "-".
  recipe::Choices choices;
  std::map<std::string, std::string> variable_files;  // By variable. Their text is in `choices`.
  Strings upgrades;
  Strings replaced;  // Names of recipes, or their files.
  std::optional<std::string> lock_file;
  bool locked = false;
  bool prune = false;
  bool deep = false;
  bool no_first_boot = false;
};

// A plan to carry out or to verify, and what the user allows on the way.
struct RunRequest : PlanRequest {
  bool dry_run = false;
  bool allow_destructive = false;
  bool allow_busy = false;
  bool reboot = false;
  std::chrono::seconds wait_idle{0};
  std::chrono::seconds lock_timeout{600};
  uint64_t jobs = 2;

  bool skip_verify = false;
  std::optional<verify::Depth> verify_depth;
  std::chrono::seconds verify_timeout{60};

  Strings arguments;     // These start the same run again after a reboot.
  bool resumed = false;  // This is that run.
};

}  // namespace provision

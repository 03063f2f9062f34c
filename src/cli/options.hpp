#pragma once

#include <chrono>
#include <optional>

#include "cli/usage.hpp"
#include "fetch/network.hpp"
#include "host/user.hpp"
#include "recipe/recipe.hpp"

namespace provision::cli {

struct Options {
  Strings arguments;    // As they were given.
  std::string version;  // provision's own.
  std::string command;
  std::string recipe;
  std::string subject;  // The argument that is no recipe: a file, a shell or a command.
  std::map<std::string, std::string> ranges;  // Of init and versions, by component.
  Strings cards;
  std::string name;
  std::string env;
  recipe::Choices choices;
  std::map<std::string, std::string> variable_files;  // --set-file; their text is in `choices`.
  Strings upgrades;
  Strings replaced;                    // Names of recipes, or their files.
  std::optional<uint64_t> run;         // Its number.
  std::optional<uint64_t> keep;        // Runs.
  std::optional<uint64_t> older_than;  // Days.
  std::optional<Path> root;
  std::optional<std::string> user;
  std::optional<Path> state_directory;
  std::optional<Path> cache_directory;
  std::optional<Path> catalog;
  std::optional<std::string> facts_file;
  std::optional<std::string> log_file;      // "-" is standard input.
  std::optional<std::string> junit_file;    // "-" is standard output.
  std::optional<std::string> verify_depth;  // "quick", "standard" or "full".
  std::optional<std::string> out_file;
  std::optional<std::string> lock_file;
  std::optional<std::string> metrics_file;  // --prometheus
  std::string image;                        // "machine" or "container"; empty without --image.
  std::string format = "text";
  Network network;  // Only what the flags say.
  uint64_t jobs = 2;
  std::chrono::seconds lock_timeout{600};
  std::chrono::seconds verify_timeout{60};
  std::chrono::seconds wait_idle{0};
  bool json = false;
  bool yes = false;
  bool fresh = false;
  bool skip_verify = false;
  bool allow_destructive = false;
  bool allow_busy = false;
  bool reboot = false;
  bool dry_run = false;
  bool deep = false;
  bool prune = false;
  bool locked = false;
  bool no_first_boot = false;
  bool fix = false;
  bool report = false;
  bool capture = false;
  bool jupyter = false;
  bool quiet = false;
  bool verbose = false;
  bool has_sites_catalog = false;  // `catalog` is a default, and no flag's.
  bool resumed = false;            // This run is the one after --reboot's reboot.
  std::string reply;               // For --version: all that there is to do is to print it.
};

// Throws an Error for wrong usage.
Options parse_options(const Strings& arguments, const std::string& version);

std::vector<FlagUsage> all_flags();

}  // namespace provision::cli

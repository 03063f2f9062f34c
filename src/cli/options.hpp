#pragma once

#include "app/request.hpp"

namespace provision::cli {

// What the command line says. The flags of each command fill in the parts that it uses.
struct Options : RunRequest {
  std::string version;  // provision's own.
  std::string command;
  std::string subject;          // The argument that is no recipe: a file, a shell or a command.
  std::optional<uint64_t> run;  // The argument that is a run's number.
  std::string reply;            // For --version: all that there is to do is to print it.

  bool json = false;
  bool yes = false;
  bool quiet = false;
  bool verbose = false;
  std::string format = "text";
  std::optional<std::string> out_file;
  std::optional<std::string> junit_file;  // "-" is standard output.
  std::optional<std::string> metrics_file;
  std::optional<std::string> facts_file;

  // For `init`, `import` and `versions`.
  std::map<std::string, std::string> ranges;  // By component.
  Strings cards;
  std::string name;
  std::string env;
  bool capture = false;
  bool jupyter = false;

  // For `doctor`.
  std::optional<std::string> log_file;  // "-" is standard input.
  bool fix = false;
  bool report = false;

  // For `history` and `cache`.
  std::optional<uint64_t> keep;        // Runs.
  std::optional<uint64_t> older_than;  // Days.
};

// Throws an Error for wrong usage.
Options parse_options(const Strings& arguments, const std::string& version);

}  // namespace provision::cli

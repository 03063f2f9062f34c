#pragma once

#include "cli/options.hpp"
#include "engine/machine.hpp"

// What the flags leave open, filled in from the environment.
namespace provision::cli {

// A relative path starts at the working folder.
Path absolute(const std::string& text);
// Puts the text of each --set-file among the variables.
void read_variable_files(Options& options);
Path state_directory(const Options& options, const Machine& machine);
// Root's and the target user's, where no flag or variable chooses others.
std::vector<Path> usual_state_directories(const Machine& machine);
Path cache_directory(const Options& options, const Machine& machine);
// The machine or tree that the flags name.
Machine open_machine(const Options& options);
// Inside an image, the usual folders are others, which go when the work is done.
bool is_state_temporary(const Options& options);
void remove_image_folders(const Options& options);
Network network_of(const Options& options, const Machine& machine);

}  // namespace provision::cli

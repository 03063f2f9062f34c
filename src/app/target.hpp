#pragma once

#include "app/request.hpp"
#include "engine/machine.hpp"

// What a target leaves open, filled in from the environment.
namespace provision {

// A relative path starts at the working folder.
Path absolute(const std::string& text);
Path state_directory(const Target& target, const Machine& machine);
// Root's and the target user's, where no flag or variable chooses others.
std::vector<Path> usual_state_directories(const Machine& machine);
Path cache_directory(const Target& target, const Machine& machine);
// The machine or tree that the flags name.
Machine open_machine(const Target& target);
// Inside an image, the usual folders are others, which go when the work is done.
bool is_state_temporary(const Target& target);
void remove_image_folders(const Target& target, bool with_state);
Network network_of(const Target& target, const Machine& machine);

}  // namespace provision

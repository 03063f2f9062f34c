#pragma once

#include "engine/goal.hpp"
#include "image/checklist.hpp"
#include "recipe/recipe.hpp"

// An image gets these goals besides those that its recipe names.
namespace provision::image {

// Takes the user and password out of each repository's address. The mirrors put them back.
std::vector<Mirror> take_logins(std::vector<Resource>& resources, const Network& network);

// The goal stores the file list of each archive, so that `check` needs neither state nor network on
// machines that are made from the image. It is null if there are no archives.
std::unique_ptr<Goal> archive_lists(const Goals& goals, const Machine& machine);

// The goal removes the private keys that DKMS has left, if the goals build a module and name no
// such file. It is null if there are no such keys.
std::unique_ptr<Goal> signing_keys(const Goals& goals, const Machine& machine);

// The goal installs the program, the checklist, and a systemd unit that runs them once. With
// `keeps_list`, a checklist of the same basis stays, although the versions are better known by now.
std::unique_ptr<Goal> first_boot(Checklist list, bool keeps_list, const Machine& machine);

// This is shown wherever a copy of the program is handed on, if host::needs_system_libraries().
inline constexpr const char* k_needs_libraries =
    "this build of provision starts only where its libraries are installed; a release needs none";

}  // namespace provision::image

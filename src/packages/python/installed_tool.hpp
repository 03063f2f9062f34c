#pragma once

#include "engine/context.hpp"
#include "util/version.hpp"

namespace provision {

// These functions find a program such as uv or pixi, which prints "NAME VERSION" for --version.

// The result is unset if the program is not there, does not start, or is another.
std::optional<Version> version_of_tool(const Path& program, const User& user,
                                       const Services& services);
// Looks on the PATH, in `home_folder` and in the usual places for one that is `least` or later.
std::optional<Path> find_tool(const std::string& name, const std::string& home_folder,
                              const std::string& least, const User& user, const Services& services);

// Returns the file that a tool's row in the catalog names.
Download download_in(const Value& row);

}  // namespace provision

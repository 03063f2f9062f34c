#pragma once

#include "resources/context.hpp"

// Which versions of the system's packages came from a file, so that undo can take them from there.
namespace provision::resources {

// Where the note on one version lies.
Path origin_file(const std::string& name, const std::string& version, const StateFolder& state);
// The note's text. It leaves out an address that holds a credential.
std::string origin_text(const Download& file);
// Unset if that version came from a repository, or if its file can no longer be had.
std::optional<Download> former_file(const std::string& name, const std::string& version,
                                    const Services& services, Depth depth);

}  // namespace provision::resources

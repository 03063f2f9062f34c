#pragma once

#include "engine/context.hpp"

// The versions of the system's packages that undo can take from a file: those that came from one,
// and those of a replaced driver, which are kept among the backups.
namespace provision {

// Where the note on one version lies.
Path origin_file(const std::string& name, const std::string& version, const StateFolder& state);
// The note's text. It leaves out an address that holds a credential.
std::string origin_text(const Download& file);
// The hash in the note, if there is one.
std::optional<Sha256> noted_hash(const std::string& name, const std::string& version,
                                 const StateFolder& state);
// Unset if that version came from a repository, or if its file can no longer be had.
std::optional<Download> former_file(const std::string& name, const std::string& version,
                                    const Services& services, Depth depth);

// Those of `changes` that remove a version, or put another in its place.
std::vector<PackageChange> replaced_in(std::vector<PackageChange> changes);
// Whether the backups hold the version that it replaces.
bool is_kept(const PackageChange& change, const StateFolder& state);

}  // namespace provision

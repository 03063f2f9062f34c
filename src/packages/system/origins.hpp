#pragma once

#include "engine/context.hpp"

// These notes record the package versions that undo can take from a file: those that came from one,
// and those of a replaced driver, which are kept among the backups.
namespace provision {

// Returns the path of the note on one version.
Path origin_file(const std::string& name, const std::string& version, const StateFolder& state);
// Returns the note's text, which leaves out an address that holds a credential.
std::string origin_text(const Download& file);
// Returns the hash in the note, if there is one.
std::optional<Sha256> noted_hash(const std::string& name, const std::string& version,
                                 const StateFolder& state);
// Returns nothing if that version came from a repository, or if its file can no longer be had.
std::optional<Download> former_file(const std::string& name, const std::string& version,
                                    const Services& services, Depth depth);

// Returns the changes that remove a version, or put another in its place.
std::vector<PackageChange> replaced_in(std::vector<PackageChange> changes);
// Returns whether the backups hold the version that the change replaces.
bool is_kept(const PackageChange& change, const StateFolder& state);

}  // namespace provision

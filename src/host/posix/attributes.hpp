#pragma once

#include "host/posix/descriptor.hpp"

namespace provision::host {

// Opens `name` itself, whatever it is and even if it may not be read.
Descriptor open_for_attributes(const Descriptor& folder, const std::string& name);

ExtendedAttributes readable_attributes(const Descriptor& file);

// Changes only what differs, as whoever this thread acts as.
void apply_permissions(const Descriptor& file, const Permissions& wanted, const Attempt& attempt);

// These two finish something that `user` (this process, if null) has just made. They give up
// root's rights unless the owner or group is one that the user could not set. Call them outside
// any ActingAs.
void finish_new(const Descriptor& made, const Permissions& wanted, const User* user,
                const Attempt& attempt);
// What `wanted` leaves open, and the extended attributes, come from the regular file `old`.
void finish_replacement(const Descriptor& made, const Descriptor& old, const Permissions& wanted,
                        const User* user, const Attempt& attempt);

}  // namespace provision::host

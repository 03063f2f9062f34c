#pragma once

#include <optional>

#include "host/posix/descriptor.hpp"

// These functions judge links that another user may have put in root's way. Nothing here applies to
// a thread that acts as an ordinary user: the kernel keeps it to that user's rights.
namespace provision::host {

// A symbolic link that root follows only to what its maker owns.
struct PlantedLink {
  Path path;
  std::optional<uid_t> maker;  // It is unset if anyone could have put the link there.

  // `end` is what it leads to, or the nearest folder above that which exists.
  void require_leads_home(const FileStatus& end, const Path& resolved) const;
};

// Returns nothing for a link of root's, or of whoever owns `top`, the root of the tree.
std::optional<PlantedLink> planted_link(const Path& path, const FileStatus& link,
                                        const Descriptor& folder, const Descriptor& top);

// Returns whether `file` has a second name, and someone who does not own it could have made this
// one.
bool is_planted_file(const FileStatus& file, const Descriptor& folder);
[[noreturn]] void refuse_planted_file(const Attempt& attempt);

}  // namespace provision::host

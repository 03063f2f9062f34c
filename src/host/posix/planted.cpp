#include "host/posix/planted.hpp"

#include <fmt/core.h>
#include <sys/fsuid.h>

namespace provision::host {
namespace {

// The call changes nothing when it is given no valid id.
bool acts_as_root() {
  return setfsuid(static_cast<uid_t>(-1)) == 0;
}

FileStatus status_of(const Descriptor& folder) {
  return host::status_of(folder, Attempt("inspect a folder"));
}

bool may_be_strangers_name(const FileStatus& file, const Descriptor& folder) {
  if (file.st_nlink < 2) {
    return false;
  }
  const FileStatus around = status_of(folder);
  return (around.st_mode & (S_IWGRP | S_IWOTH)) != 0 ||
         (around.st_uid != 0 && around.st_uid != file.st_uid);
}

}  // namespace

void PlantedLink::require_leads_home(const FileStatus& end, const Path& resolved) const {
  if (maker == end.st_uid) {
    return;
  }
  throw Error(maker ? fmt::format("{} is a link of user {} to {}, which is not that user's",
                                  path.str(), *maker, resolved.str())
                    : fmt::format("{} is a link to {} that another user may have put there",
                                  path.str(), resolved.str()),
              "root does not follow a user's link; name the real path if it is meant");
}

std::optional<PlantedLink> planted_link(const Path& path, const FileStatus& link,
                                        const Descriptor& folder, const Descriptor& top) {
  if (!acts_as_root()) {
    return std::nullopt;
  }
  if (may_be_strangers_name(link, folder)) {
    return PlantedLink{path, std::nullopt};
  }
  if (link.st_uid == 0 || link.st_uid == status_of(top).st_uid) {
    return std::nullopt;
  }
  return PlantedLink{path, link.st_uid};
}

bool is_planted_file(const FileStatus& file, const Descriptor& folder) {
  return S_ISREG(file.st_mode) && may_be_strangers_name(file, folder) && acts_as_root();
}

void refuse_planted_file(const Attempt& attempt) {
  attempt.fail("it is a hard link that another user may have put there",
               "root does not follow a user's link; remove it, or put a copy in its place");
}

}  // namespace provision::host

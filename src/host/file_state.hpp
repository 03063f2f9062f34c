#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "util/mode.hpp"

namespace provision {

enum class FileType { missing, regular, directory, link, other };

// This maps names to values. Access control lists are among them.
using ExtendedAttributes = std::map<std::string, std::string>;
inline constexpr const char* k_access_acl = "system.posix_acl_access";
inline constexpr const char* k_default_acl = "system.posix_acl_default";

struct FileState {
  FileType type = FileType::missing;
  Mode mode;
  uint32_t uid = 0;
  uint32_t gid = 0;
  uint64_t size = 0;
  int64_t modified = 0;  // Seconds since 1970.
  std::string link_target;
  // Windows, and a file that is only planned, leave these four as they are here.
  uint64_t names = 1;  // This counts its hard links.
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t changed = 0;  // Nanoseconds since 1970. No program can set it.
  // inspect() leaves these unset, since reading them takes extra system calls.
  std::optional<ExtendedAttributes> extended;

  [[nodiscard]] bool exists() const { return type != FileType::missing; }
  [[nodiscard]] bool is_hard_linked() const { return type == FileType::regular && names > 1; }
};

// What is left unset stays as it is, or takes the default for something new.
struct Permissions {
  std::optional<Mode> mode;
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;
  // These are added where the file lacks them. The access control lists become exactly as here.
  std::optional<ExtendedAttributes> extended;

  [[nodiscard]] bool met_by(const FileState& state) const {
    return mode.value_or(state.mode) == state.mode && uid.value_or(state.uid) == state.uid &&
           gid.value_or(state.gid) == state.gid;
  }
};

}  // namespace provision

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/mode.hpp"

namespace provision {

enum class FileType { missing, regular, directory, link, other };

struct FileState {
  FileType type = FileType::missing;
  Mode mode;
  uint32_t uid = 0;
  uint32_t gid = 0;
  uint64_t size = 0;
  int64_t modified = 0;  // Seconds since 1970.
  std::string link_target;

  [[nodiscard]] bool exists() const { return type != FileType::missing; }
};

// What is left unset stays as it is, or takes the default for something new.
struct Permissions {
  std::optional<Mode> mode;
  std::optional<uint32_t> uid;
  std::optional<uint32_t> gid;

  [[nodiscard]] bool met_by(const FileState& state) const {
    return mode.value_or(state.mode) == state.mode && uid.value_or(state.uid) == state.uid &&
           gid.value_or(state.gid) == state.gid;
  }
};

}  // namespace provision

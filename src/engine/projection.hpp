#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/file_state.hpp"
#include "host/variable.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

namespace provision {

struct ProjectedFile {
  FileState state;
  std::optional<std::string> content;  // Unset for what has not been downloaded.
  std::optional<Sha256> hash;
};

// How the steps planned so far will leave the machine, and where that cannot be told.
struct Projection {
  // Something that a program will fill. `cause` names its step, for people.
  struct Unknown {
    Path folder;
    std::string cause;
    std::optional<Path> except;
  };

  // By paths whose folders hold no links. A missing file or a folder here hides all below it on
  // the disk.
  std::map<Path, ProjectedFile> files;
  // By device and inode: the name through which a file with hard links is written.
  std::map<std::pair<uint64_t, uint64_t>, Path> first_names;
  std::vector<Unknown> unknown;
  std::map<std::string, std::optional<RegistryValue>> variables;  // Unset for a deleted one.
  std::string command;  // An earlier command, which might change anything at all.

  [[nodiscard]] std::optional<std::string> unknown_at(const Path& path) const {
    for (const auto& each : unknown) {
      if (path.is_within(each.folder) && !(each.except && path.is_within(*each.except))) {
        return each.cause;
      }
    }
    return std::nullopt;
  }

  // Why a plan for `path` cannot be exact; empty if it can.
  [[nodiscard]] std::string doubt_at(const Path& path) const {
    const std::string cause = unknown_at(path).value_or(command);
    return cause.empty() ? "" : cause + " comes first, and may change what is there";
  }
};

}  // namespace provision

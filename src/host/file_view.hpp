#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "host/file_state.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

namespace provision::host {

// A view reads the files below one root, and has no way to write. Links resolve inside that root,
// absolute ones too. A missing path is no error. Any other failure, such as no permission or a loop
// of links, is an Error that names the path and the cause.
class FileView {
 public:
  virtual ~FileView() = default;

  // Follows links on the way, but not one in the last place.
  [[nodiscard]] virtual FileState inspect(const Path& path) const = 0;
  // Returns the path with every link followed, a dangling one too. Missing parts stay as they are.
  [[nodiscard]] virtual Path resolve(const Path& path) const = 0;

  // These follow a link in the last place, and refuse what is not a regular file.
  [[nodiscard]] virtual std::optional<std::string> read_start(const Path& path,
                                                              size_t limit) const = 0;
  [[nodiscard]] virtual Sha256 hash(const Path& path) const = 0;

  // Only a readable regular file or folder has any.
  [[nodiscard]] virtual ExtendedAttributes extended_attributes(const Path& /*path*/) const {
    return {};
  }

  // Returns sorted names, or none if there is no such folder.
  [[nodiscard]] virtual Strings list(const Path& folder) const = 0;
  // These ask about the folder, or its nearest ancestor that exists.
  [[nodiscard]] virtual bool may_write_in(const Path& folder) const = 0;
  [[nodiscard]] virtual uint64_t free_space(const Path& folder) const = 0;

  [[nodiscard]] std::optional<std::string> read(const Path& path) const {
    return read_start(path, SIZE_MAX);
  }
  [[nodiscard]] FileState follow(const Path& path) const { return inspect(resolve(path)); }
};

}  // namespace provision::host

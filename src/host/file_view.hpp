#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "util/mode.hpp"
#include "util/path.hpp"
#include "util/sha256.hpp"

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
  int64_t modified = 0;  // It counts seconds since 1970.
  std::string link_target;
  // Windows, and a file that is only planned, leave these five as they are here.
  uint64_t names = 1;  // This counts its hard links.
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t changed = 0;  // Nanoseconds since 1970. No program can set it.
  uint64_t written = 0;  // This is `modified` in nanoseconds.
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

namespace provision::host {

// A file that is read in pieces, since it may be far larger than the memory.
class OpenFile {
 public:
  virtual ~OpenFile() = default;
  [[nodiscard]] virtual uint64_t size() const = 0;
  // Returns fewer bytes only where the file ends.
  [[nodiscard]] virtual std::string read(uint64_t offset, size_t count) const = 0;
};

class FileInMemory final : public OpenFile {
 public:
  explicit FileInMemory(std::string bytes) : m_bytes(std::move(bytes)) {}

  [[nodiscard]] uint64_t size() const override { return m_bytes.size(); }
  [[nodiscard]] std::string read(uint64_t offset, size_t count) const override {
    return m_bytes.substr(std::min(offset, size()), count);
  }

 private:
  std::string m_bytes;
};

// A view reads the files below one root, and has no way to write. Links resolve inside that root,
// absolute ones too. A missing path is no error. Any other failure, such as no permission or a loop
// of links, is an Error that names the path and the cause.
class FileView {
 public:
  virtual ~FileView() = default;

  // Follows links on the way, but not one in the last place.
  [[nodiscard]] virtual FileState inspect(const Path& path) const = 0;
  // Follows that one too.
  [[nodiscard]] virtual FileState follow(const Path& path) const { return inspect(resolve(path)); }
  // Does what inspect() does for many paths, which start at `top`.
  [[nodiscard]] virtual std::vector<FileState> inspect_each(const Path& top,
                                                            const Strings& paths) const {
    std::vector<FileState> states;
    states.reserve(paths.size());
    for (const auto& path : paths) {
      states.push_back(inspect(top / path));
    }
    return states;
  }
  // Returns the path with every link followed, a dangling one too. Missing parts stay as they are.
  [[nodiscard]] virtual Path resolve(const Path& path) const = 0;

  // These follow a link in the last place, and refuse what is not a regular file.
  [[nodiscard]] virtual std::optional<std::string> read_start(const Path& path,
                                                              size_t limit) const = 0;
  [[nodiscard]] virtual Sha256 hash(const Path& path) const = 0;
  // Returns null if the file is missing.
  [[nodiscard]] virtual std::unique_ptr<OpenFile> open(const Path& path) const {
    auto bytes = read(path);
    return bytes ? std::make_unique<FileInMemory>(std::move(*bytes)) : nullptr;
  }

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
};

}  // namespace provision::host

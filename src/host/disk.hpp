#pragma once

#include <functional>
#include <memory>

#include "host/file_view.hpp"
#include "host/known_hashes.hpp"
#include "host/user.hpp"

namespace provision::host {

using ByteSink = std::function<void(std::string_view)>;

// A temporary file beside its final place is named with this and eight hexadecimal digits.
inline constexpr std::string_view k_temporary_prefix = ".provision-";

// This is a file on its way into place. Nothing shows under its name before commit(), so unwinding
// cannot publish half a file.
class AtomicFile {
 public:
  virtual ~AtomicFile() = default;
  virtual void write(std::string_view data) = 0;
  // Without `sync`, the caller must make the file durable with Files::sync().
  virtual void commit(bool sync, std::optional<int64_t> modified) = 0;
};

class AppendFile {
 public:
  virtual ~AppendFile() = default;
  virtual void write(std::string_view data) = 0;
  virtual void truncate() = 0;
  virtual void sync() = 0;
};

// This file has no name, so nothing is left of it when the process ends.
class ScratchFile {
 public:
  virtual ~ScratchFile() = default;
  virtual void write(std::string_view data) = 0;
  virtual void stream(uint64_t offset, uint64_t size, const ByteSink& sink) const = 0;
};

struct LockHolder {
  int64_t pid = 0;      // 0 if the system does not say.
  std::string program;  // Its command line, if that can be read.
};

// The lock is held until this object is destroyed, or its process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

// The files below one root, as one user sees them. Callers use this interface through Files.
// No call that writes follows a link in the last place: resolve() first to write through one.
// Modes never depend on the umask.
class Disk : public FileView {
 public:
  // `root` is a path from the top of the whole disk. The result acts as this process's user.
  [[nodiscard]] virtual std::shared_ptr<const Disk> rooted_at(const Path& root) const = 0;
  // Each call is checked against `user`, who owns what is made. Only root can act as another user.
  [[nodiscard]] virtual std::shared_ptr<const Disk> as(const User& user) const = 0;

  [[nodiscard]] Sha256 hash(const Path& path) const final;
  virtual void stream(const Path& path, const ByteSink& sink) const = 0;
  // Only a large file has a stamp, and on Windows none has.
  [[nodiscard]] virtual std::optional<Stamp> stamp_of(const Path& path) const = 0;

  // Replaces a file or a link. A regular file keeps its mode, owner, ACL and other extended
  // attributes, unless `permissions` says otherwise; a new one gets k_file_mode.
  [[nodiscard]] virtual std::unique_ptr<AtomicFile> begin_write(
      const Path& path, const Permissions& permissions) const = 0;
  // Writes `size` bytes into the file itself, so that all its hard links have them. This is not
  // atomic: a kill can leave the new content followed by the rest of the old.
  [[nodiscard]] virtual std::unique_ptr<AtomicFile> begin_overwrite(
      const Path& path, uint64_t size, const Permissions& permissions) const = 0;
  // A new file is private.
  [[nodiscard]] virtual std::unique_ptr<AppendFile> open_for_append(const Path& path) const = 0;
  // Returns null where the system or the file system has no nameless files.
  [[nodiscard]] virtual std::unique_ptr<ScratchFile> open_scratch_in(const Path& folder) const = 0;

  // Makes missing ancestors too, with k_folder_mode. `permissions` is for the last folder, and
  // only if it is new. A link to a folder serves as one.
  virtual void make_folders(const Path& path, const Permissions& permissions) const = 0;
  // Makes a private folder in `parent`, with an unused name that starts with `prefix`.
  [[nodiscard]] virtual Path make_unique_folder(const Path& parent,
                                                std::string_view prefix) const = 0;
  // These three replace a file or a link in one move.
  virtual void make_link(const Path& path, const std::string& target,
                         const Permissions& owner) const = 0;
  virtual void make_hard_link(const Path& path, const Path& existing) const = 0;
  virtual void rename(const Path& from, const Path& to) const = 0;
  // A link has only an owner. Set-id bits pass to a new owner only if the mode is given.
  virtual void set_permissions(const Path& path, const Permissions& permissions) const = 0;
  // Removes a file, a link or an empty folder. A path that is already gone is no error.
  virtual void remove(const Path& path) const = 0;
  // Follows no link, and refuses to enter another file system.
  virtual void remove_tree(const Path& path) const = 0;
  // Flushes the file system that holds `path`.
  virtual void sync(const Path& path) const = 0;

  // Returns null if another process holds the lock. A missing file is made, and none is written to.
  [[nodiscard]] virtual std::unique_ptr<FileLock> try_lock(const Path& path) const = 0;
  // Sees dpkg's kind of lock (fcntl), which is also try_lock()'s. Do not ask about a lock that this
  // process holds, since looking would release it.
  [[nodiscard]] virtual std::optional<LockHolder> lock_holder(const Path& path) const = 0;
};

}  // namespace provision::host

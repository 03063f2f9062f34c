#pragma once

#include <functional>
#include <memory>

#include "host/file_view.hpp"
#include "host/known_hashes.hpp"
#include "host/user.hpp"

namespace provision::host {

using ByteSink = std::function<void(std::string_view)>;

// With eight hexadecimal digits, it names what waits beside its final place.
inline constexpr std::string_view k_temporary_prefix = ".provision-";

// A file on its way into place. Nothing shows under its name before commit(), so unwinding
// cannot publish half a file.
class AtomicFile {
 public:
  virtual ~AtomicFile() = default;
  virtual void write(std::string_view data) = 0;
  // Without `sync` the caller answers for durability, with Files::sync().
  virtual void commit(bool sync, std::optional<int64_t> modified) = 0;
};

class AppendFile {
 public:
  virtual ~AppendFile() = default;
  virtual void write(std::string_view data) = 0;
  virtual void truncate() = 0;
  virtual void sync() = 0;
};

// It has no name, so nothing is left of it when the process ends.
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

// Held until it is destroyed, or its process ends.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

// The files below one root, as one user sees them. Each call walks down from a handle of the
// root. No call that writes follows a link in the last place: resolve() first to write through
// one. Modes never depend on the umask. Copies are cheap.
class Files final : public FileView {
 public:
  // Acts as this process's user.
  explicit Files(const Path& root = {});
  // The kernel checks each call against `user`, who owns what is made. Only root can act as
  // another user.
  [[nodiscard]] Files as(const User& user) const;
  // Its hash() uses and adds to `hashes`.
  [[nodiscard]] Files remembering(std::shared_ptr<KnownHashes> hashes) const;
  // For a file that the caller has just written, with that time of modification if it set one.
  void vouch_for(const Path& path, const Sha256& hash, std::optional<int64_t> modified = {}) const;

  [[nodiscard]] FileState inspect(const Path& path) const override;
  [[nodiscard]] Path resolve(const Path& path) const override;
  [[nodiscard]] std::optional<std::string> read_start(const Path& path,
                                                      size_t limit) const override;
  [[nodiscard]] Sha256 hash(const Path& path) const override;
  [[nodiscard]] ExtendedAttributes extended_attributes(const Path& path) const override;
  [[nodiscard]] Strings list(const Path& folder) const override;
  [[nodiscard]] bool may_write_in(const Path& folder) const override;
  [[nodiscard]] uint64_t free_space(const Path& folder) const override;
  void stream(const Path& path, const ByteSink& sink) const;

  // Replaces a file or a link. A regular file keeps its mode, owner, ACL and other extended
  // attributes, unless `permissions` says otherwise; a new one gets k_file_mode.
  [[nodiscard]] std::unique_ptr<AtomicFile> begin_write(const Path& path,
                                                        const Permissions& permissions) const;
  void write(const Path& path, std::string_view data, const Permissions& permissions = {}) const;
  // Writes `size` bytes into the file itself, so that all its hard links have them. This is not
  // atomic: a kill can leave the new content followed by the rest of the old.
  [[nodiscard]] std::unique_ptr<AtomicFile> begin_overwrite(const Path& path, uint64_t size,
                                                            const Permissions& permissions) const;
  // A new file is private.
  [[nodiscard]] std::unique_ptr<AppendFile> open_for_append(const Path& path) const;
  // Null where the system or the file system offers none.
  [[nodiscard]] std::unique_ptr<ScratchFile> open_scratch_in(const Path& folder) const;

  // Makes missing ancestors too, with k_folder_mode. `permissions` is for the last folder, and
  // only if it is new. A link to a folder serves as one.
  void make_folders(const Path& path, const Permissions& permissions = {}) const;
  // A private folder in `parent`, with a name that starts with `prefix` and was not in use.
  [[nodiscard]] Path make_unique_folder(const Path& parent, std::string_view prefix) const;
  // These three replace a file or a link in one move.
  void make_link(const Path& path, const std::string& target, const Permissions& owner = {}) const;
  void make_hard_link(const Path& path, const Path& existing) const;
  void rename(const Path& from, const Path& to) const;
  // A link has only an owner. Set-id bits pass to a new owner only if the mode is given.
  void set_permissions(const Path& path, const Permissions& permissions) const;
  // A file, a link or an empty folder. What is already gone is no error.
  void remove(const Path& path) const;
  // Follows no link, and refuses to enter another file system.
  void remove_tree(const Path& path) const;
  // Flushes the file system that holds `path`.
  void sync(const Path& path) const;

  // Null if another process holds it. Makes the file if need be, and never writes to it.
  [[nodiscard]] std::unique_ptr<FileLock> try_lock(const Path& path) const;
  // Sees dpkg's kind of lock (fcntl), which is also try_lock()'s. Not for a lock that this process
  // holds: looking would release it.
  [[nodiscard]] std::optional<LockHolder> lock_holder(const Path& path) const;

 private:
  // Of a large file. Unset for any other, and on Windows.
  [[nodiscard]] std::optional<Stamp> stamp_of(const Path& path) const;

  struct Root;
  std::shared_ptr<const Root> m_root;
  std::shared_ptr<const User> m_user;  // Null for this process's own.
  std::shared_ptr<KnownHashes> m_hashes;
};

}  // namespace provision::host

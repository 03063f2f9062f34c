#pragma once

#include "host/disk.hpp"

namespace provision::host {

// A handle on a Disk, which is cheap to copy and can remember the hashes of large files.
class Files final : public FileView {
 public:
  // Opens that folder of the real disk, as this process's user.
  explicit Files(const Path& root = {});
  explicit Files(std::shared_ptr<const Disk> disk) : m_disk(std::move(disk)) {}

  [[nodiscard]] Files rooted_at(const Path& root) const { return Files(m_disk->rooted_at(root)); }
  [[nodiscard]] Files as(const User& user) const;
  // The result's hash() uses and adds to `hashes`.
  [[nodiscard]] Files remembering(std::shared_ptr<KnownHashes> hashes) const;
  // Remembers the hash of a file that the caller has just written. `modified` is the time that the
  // caller gave it, if any.
  void vouch_for(const Path& path, const Sha256& hash, std::optional<int64_t> modified = {}) const;
  [[nodiscard]] Sha256 hash(const Path& path) const override;
  // Replaces the file in one move, and returns once it is durable.
  void write(const Path& path, std::string_view data, const Permissions& permissions = {}) const;

  // The remaining calls go straight to the disk. FileView and Disk describe them.
  [[nodiscard]] FileState inspect(const Path& path) const override { return m_disk->inspect(path); }
  [[nodiscard]] FileState follow(const Path& path) const override { return m_disk->follow(path); }
  [[nodiscard]] std::vector<FileState> inspect_each(const Path& top,
                                                    const Strings& paths) const override {
    return m_disk->inspect_each(top, paths);
  }
  [[nodiscard]] Path resolve(const Path& path) const override { return m_disk->resolve(path); }
  [[nodiscard]] std::optional<std::string> read_start(const Path& path,
                                                      size_t limit) const override {
    return m_disk->read_start(path, limit);
  }
  [[nodiscard]] std::unique_ptr<OpenFile> open(const Path& path) const override {
    return m_disk->open(path);
  }
  [[nodiscard]] ExtendedAttributes extended_attributes(const Path& path) const override {
    return m_disk->extended_attributes(path);
  }
  [[nodiscard]] Strings list(const Path& folder) const override { return m_disk->list(folder); }
  [[nodiscard]] bool may_write_in(const Path& folder) const override {
    return m_disk->may_write_in(folder);
  }
  [[nodiscard]] uint64_t free_space(const Path& folder) const override {
    return m_disk->free_space(folder);
  }
  void stream(const Path& path, const ByteSink& sink) const { m_disk->stream(path, sink); }

  [[nodiscard]] std::unique_ptr<AtomicFile> begin_write(const Path& path,
                                                        const Permissions& permissions) const {
    return m_disk->begin_write(path, permissions);
  }
  [[nodiscard]] std::unique_ptr<AtomicFile> begin_overwrite(const Path& path, uint64_t size,
                                                            const Permissions& permissions) const {
    return m_disk->begin_overwrite(path, size, permissions);
  }
  [[nodiscard]] std::unique_ptr<AppendFile> open_for_append(const Path& path) const {
    return m_disk->open_for_append(path);
  }
  [[nodiscard]] std::unique_ptr<ScratchFile> open_scratch_in(const Path& folder) const {
    return m_disk->open_scratch_in(folder);
  }

  void make_folders(const Path& path, const Permissions& permissions = {}) const {
    m_disk->make_folders(path, permissions);
  }
  [[nodiscard]] Path make_unique_folder(const Path& parent, std::string_view prefix) const {
    return m_disk->make_unique_folder(parent, prefix);
  }
  void make_link(const Path& path, const std::string& target, const Permissions& owner = {}) const {
    m_disk->make_link(path, target, owner);
  }
  void make_hard_link(const Path& path, const Path& existing) const {
    m_disk->make_hard_link(path, existing);
  }
  void rename(const Path& from, const Path& to) const { m_disk->rename(from, to); }
  void set_permissions(const Path& path, const Permissions& permissions) const {
    m_disk->set_permissions(path, permissions);
  }
  void remove(const Path& path) const { m_disk->remove(path); }
  void remove_tree(const Path& path) const { m_disk->remove_tree(path); }
  void sync(const Path& path) const { m_disk->sync(path); }

  [[nodiscard]] std::unique_ptr<FileLock> try_lock(const Path& path) const {
    return m_disk->try_lock(path);
  }
  [[nodiscard]] std::optional<LockHolder> lock_holder(const Path& path) const {
    return m_disk->lock_holder(path);
  }

 private:
  std::shared_ptr<const Disk> m_disk;
  std::shared_ptr<KnownHashes> m_hashes;
};

}  // namespace provision::host

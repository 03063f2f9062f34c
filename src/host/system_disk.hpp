#pragma once

#include "host/disk.hpp"

namespace provision::host {

// This is the real disk, which posix/ and windows/ each implement. Each call walks down from the
// root, and the kernel checks the user's rights.
class SystemDisk final : public Disk {
 public:
  explicit SystemDisk(const Path& root);

  [[nodiscard]] std::shared_ptr<const Disk> rooted_at(const Path& root) const override {
    return std::make_shared<SystemDisk>(root);
  }
  [[nodiscard]] std::shared_ptr<const Disk> as(const User& user) const override;

  [[nodiscard]] FileState inspect(const Path& path) const override;
  [[nodiscard]] FileState follow(const Path& path) const override;
  [[nodiscard]] std::vector<FileState> inspect_each(const Path& top,
                                                    const Strings& paths) const override;
  [[nodiscard]] Path resolve(const Path& path) const override;
  [[nodiscard]] std::optional<std::string> read_start(const Path& path,
                                                      size_t limit) const override;
  [[nodiscard]] std::unique_ptr<OpenFile> open(const Path& path) const override;
  [[nodiscard]] ExtendedAttributes extended_attributes(const Path& path) const override;
  [[nodiscard]] Strings list(const Path& folder) const override;
  [[nodiscard]] bool may_write_in(const Path& folder) const override;
  [[nodiscard]] uint64_t free_space(const Path& folder) const override;
  void stream(const Path& path, const ByteSink& sink) const override;
  [[nodiscard]] std::optional<Stamp> stamp_of(const Path& path) const override;

  [[nodiscard]] std::unique_ptr<AtomicFile> begin_write(
      const Path& path, const Permissions& permissions) const override;
  [[nodiscard]] std::unique_ptr<AtomicFile> begin_overwrite(
      const Path& path, uint64_t size, const Permissions& permissions) const override;
  [[nodiscard]] std::unique_ptr<AppendFile> open_for_append(const Path& path) const override;
  [[nodiscard]] std::unique_ptr<ScratchFile> open_scratch_in(const Path& folder) const override;

  void make_folders(const Path& path, const Permissions& permissions) const override;
  [[nodiscard]] Path make_unique_folder(const Path& parent, std::string_view prefix) const override;
  void make_link(const Path& path, const std::string& target,
                 const Permissions& owner) const override;
  void make_hard_link(const Path& path, const Path& existing) const override;
  void rename(const Path& from, const Path& to) const override;
  void set_permissions(const Path& path, const Permissions& permissions) const override;
  void remove(const Path& path) const override;
  void remove_tree(const Path& path) const override;
  void sync(const Path& path) const override;

  [[nodiscard]] std::unique_ptr<FileLock> try_lock(const Path& path) const override;
  [[nodiscard]] std::optional<LockHolder> lock_holder(const Path& path) const override;

 private:
  struct Root;
  std::shared_ptr<const Root> m_root;
  std::shared_ptr<const User> m_user;  // It is null for this process's own user.
};

}  // namespace provision::host

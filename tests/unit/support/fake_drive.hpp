#pragma once

#include <map>
#include <optional>
#include <set>

#include "host/attempt.hpp"
#include "host/file_view.hpp"

namespace provision {

enum class Fault {
  full_disk,  // One write fails, and later ones work.
  kill,       // The process ends. All that it wrote stays.
  power_cut,  // All that was not synced is lost.
  // Names and attributes have reached the disk by themselves, but unsynced content is lost.
  late_power_cut,
};

// Throws what the real disk throws for that errno.
[[noreturn]] void fail_with_errno(const host::Attempt& attempt, int code);

// The storage under a fake disk. It knows what has been synced, and can fail at any write.
//
// As on ext4, a file's content is durable only once that file is synced, and any sync makes all
// earlier changes of names and attributes durable.
class FakeDrive {
 public:
  using Inode = uint64_t;

  // It starts with an empty root folder.
  FakeDrive();

  // The write of that number fails, counting from 1 and from now. A sync counts as a write.
  void fail_at(size_t write, Fault fault);
  [[nodiscard]] bool has_failed() const { return m_has_failed; }
  // After any fault but a full disk, no write works until restart().
  void fail_now(Fault fault);
  // Drops what the fault has lost, and cancels one that has not come yet.
  void restart();
  void sync_all();

  // The rest is for the fake disk. These paths have no links, and start at the drive's top.
  [[nodiscard]] std::optional<Inode> find(const Path& path) const;
  [[nodiscard]] FileState state_of(Inode inode) const;
  [[nodiscard]] uint64_t count_names(Inode inode) const;
  [[nodiscard]] const std::string& content_of(Inode inode) const { return m_contents.at(inode); }
  [[nodiscard]] Strings names_in(const Path& folder) const;
  [[nodiscard]] std::set<Inode>& locks() { return m_locks; }

  // Each of these is one write.
  Inode create(const Path& path, FileState state, const host::Attempt& attempt);
  void link(const Path& path, Inode inode, const host::Attempt& attempt);
  void move(const Path& from, const Path& to, const host::Attempt& attempt);
  void unlink(const Path& path, const host::Attempt& attempt);
  void set_state(Inode inode, const FileState& state, const host::Attempt& attempt);
  // A write that fails leaves the first half of `data`.
  void write(Inode inode, size_t offset, std::string_view data, const host::Attempt& attempt);
  void truncate(Inode inode, size_t size, const host::Attempt& attempt);
  // With no inode, it syncs every file.
  void sync(std::optional<Inode> inode, const host::Attempt& attempt);

 private:
  struct Metadata {
    std::map<Path, Inode> names;
    std::map<Inode, FileState> states;
  };

  void count_write(const host::Attempt& attempt);
  [[nodiscard]] bool is_down() const { return m_has_failed && m_fault != Fault::full_disk; }

  Metadata m_metadata;
  Metadata m_synced_metadata;
  std::map<Inode, std::string> m_contents;
  std::map<Inode, std::string> m_synced_contents;
  std::set<Inode> m_locks;
  int64_t m_clock = 0;       // It ticks once for each write.
  size_t m_writes_left = 0;  // The last of them fails. With 0, no fault is coming.
  Fault m_fault = Fault::kill;
  bool m_has_failed = false;
};

}  // namespace provision

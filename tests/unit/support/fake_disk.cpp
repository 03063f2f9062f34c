#include "support/fake_disk.hpp"

#include <fmt/core.h>

#include <cerrno>

namespace provision {
namespace {

using host::Attempt;
using Inode = FakeDrive::Inode;

constexpr uint32_t k_may_read = 4;
constexpr uint32_t k_may_write = 2;
constexpr uint32_t k_may_enter = 1;

FileState with_permissions(FileState state, const Permissions& permissions) {
  state.mode = state.type == FileType::link ? state.mode : permissions.mode.value_or(state.mode);
  state.uid = permissions.uid.value_or(state.uid);
  state.gid = permissions.gid.value_or(state.gid);
  state.extended = permissions.extended ? permissions.extended : state.extended;
  return state;
}

// With a `temporary`, that file is written and then renamed. Without one, `path` is overwritten.
class FakeAtomicFile final : public host::AtomicFile {
 public:
  FakeAtomicFile(FakeDrive& drive, Path path, std::optional<Path> temporary, FileState wanted,
                 Attempt attempt)
      : m_drive(drive),
        m_path(std::move(path)),
        m_temporary(std::move(temporary)),
        m_inode(*drive.find(m_temporary.value_or(m_path))),
        m_wanted(std::move(wanted)),
        m_attempt(std::move(attempt)) {}
  FakeAtomicFile(const FakeAtomicFile&) = delete;
  FakeAtomicFile& operator=(const FakeAtomicFile&) = delete;
  ~FakeAtomicFile() override {
    if (m_temporary) {
      best_effort([this] { m_drive.unlink(*m_temporary, m_attempt); });
    }
  }

  void write(std::string_view data) override {
    m_drive.write(m_inode, m_size, data, m_attempt);
    m_size += data.size();
  }

  void commit(bool sync, std::optional<int64_t> modified) override {
    if (!m_temporary) {
      m_drive.truncate(m_inode, m_size, m_attempt);
    }
    m_wanted.modified = modified.value_or(m_drive.state_of(m_inode).modified);
    m_drive.set_state(m_inode, m_wanted, m_attempt);
    if (sync) {
      m_drive.sync(m_inode, m_attempt);
    }
    if (m_temporary) {
      m_drive.move(*m_temporary, m_path, m_attempt);
      m_temporary.reset();
      if (sync) {
        m_drive.sync(m_drive.find(m_path.parent()), m_attempt);
      }
    }
  }

 private:
  FakeDrive& m_drive;
  Path m_path;
  std::optional<Path> m_temporary;
  Inode m_inode;
  FileState m_wanted;
  Attempt m_attempt;
  size_t m_size = 0;
};

class FakeAppendFile final : public host::AppendFile {
 public:
  FakeAppendFile(FakeDrive& drive, Inode inode, Attempt attempt)
      : m_drive(drive), m_inode(inode), m_attempt(std::move(attempt)) {}

  void write(std::string_view data) override {
    m_drive.write(m_inode, m_drive.content_of(m_inode).size(), data, m_attempt);
  }
  void truncate() override { m_drive.truncate(m_inode, 0, m_attempt); }
  void sync() override { m_drive.sync(m_inode, m_attempt); }

 private:
  FakeDrive& m_drive;
  Inode m_inode;
  Attempt m_attempt;
};

class FakeLock final : public host::FileLock {
 public:
  FakeLock(FakeDrive& drive, Inode inode) : m_drive(drive), m_inode(inode) {}
  FakeLock(const FakeLock&) = delete;
  FakeLock& operator=(const FakeLock&) = delete;
  ~FakeLock() override { m_drive.locks().erase(m_inode); }

 private:
  FakeDrive& m_drive;
  Inode m_inode;
};

// A `path` is what a caller gave. A `place` has no links, and starts at the drive's top.
class FakeDisk final : public host::Disk {
 public:
  FakeDisk(FakeDrive& drive, Path root, User user)
      : m_drive(drive), m_root(std::move(root)), m_user(std::move(user)) {}

  std::shared_ptr<const Disk> rooted_at(const Path& root) const override {
    const FakeDisk whole(m_drive, {}, {});
    if (whole.follow(root).type != FileType::directory) {
      fail_with_errno(Attempt("open the folder", root), ENOENT);
    }
    return std::make_shared<FakeDisk>(m_drive, whole.resolve(root), User{});
  }

  std::shared_ptr<const Disk> as(const User& user) const override {
    return std::make_shared<FakeDisk>(m_drive, m_root, user);
  }

  FileState inspect(const Path& path) const override {
    FileState state = state_at(locate(path, Attempt("inspect", path)));
    state.names = state.exists() ? m_drive.count_names(state.inode) : 1;
    state.extended.reset();
    return state;
  }

  Path resolve(const Path& path) const override {
    return walk(path, true, Attempt("resolve", path));
  }

  std::optional<std::string> read_start(const Path& path, size_t limit) const override {
    const Attempt attempt("read", path);
    const auto file = open_regular(place_of(walk(path, true, attempt)), k_may_read, attempt);
    return file ? std::optional(m_drive.content_of(*file).substr(0, limit)) : std::nullopt;
  }

  ExtendedAttributes extended_attributes(const Path& path) const override {
    return state_at(locate(path, Attempt("read the attributes of", path)))
        .extended.value_or(ExtendedAttributes{});
  }

  Strings list(const Path& folder) const override {
    const Attempt attempt("list", folder);
    const Path place = place_of(walk(folder, true, attempt));
    if (const FileState state = state_at(place); state.type == FileType::directory) {
      require(state, k_may_read, attempt);
    }
    return m_drive.names_in(place);
  }

  bool may_write_in(const Path& folder) const override {
    Path place;
    if (!succeeds([&] { place = place_of(resolve(folder)); })) {
      return false;
    }
    while (!m_drive.find(place)) {
      place = place.parent();
    }
    const FileState state = state_at(place);
    return state.type == FileType::directory && may(state, k_may_write | k_may_enter);
  }

  // A test fills the disk with Fault::full_disk.
  uint64_t free_space(const Path& /*folder*/) const override { return UINT64_MAX; }

  void stream(const Path& path, const host::ByteSink& sink) const override {
    const auto content = read(path);
    if (!content) {
      fail_with_errno(Attempt("read", path), ENOENT);
    }
    sink(*content);
  }

  std::optional<host::Stamp> stamp_of(const Path& /*path*/) const override { return std::nullopt; }

  std::unique_ptr<host::AtomicFile> begin_write(const Path& path,
                                                const Permissions& permissions) const override {
    const Attempt attempt("write", path);
    const Path place = place_to_replace(path, attempt);
    const FileState old = state_at(place);
    const FileState base =
        old.type == FileType::regular ? old : new_state(FileType::regular, k_file_mode);
    const Path temporary = place.parent() / unused_name(place.parent(), host::k_temporary_prefix);
    m_drive.create(temporary, new_state(FileType::regular, k_private_file_mode), attempt);
    return std::make_unique<FakeAtomicFile>(m_drive, place, temporary,
                                            with_permissions(base, permissions), attempt);
  }

  std::unique_ptr<host::AtomicFile> begin_overwrite(const Path& path, uint64_t /*size*/,
                                                    const Permissions& permissions) const override {
    const Attempt attempt("write", path);
    const Path place = locate(path, attempt);
    const FileState state = owned_state(place, attempt);
    if (state.type != FileType::regular) {
      attempt.fail("something else took its place");
    }
    return std::make_unique<FakeAtomicFile>(m_drive, place, std::nullopt,
                                            with_permissions(state, permissions), attempt);
  }

  std::unique_ptr<host::AppendFile> open_for_append(const Path& path) const override {
    const Attempt attempt("write", path);
    return std::make_unique<FakeAppendFile>(m_drive, open_or_make(path, attempt), attempt);
  }

  std::unique_ptr<host::ScratchFile> open_scratch_in(const Path& /*folder*/) const override {
    return nullptr;
  }

  void make_folders(const Path& path, const Permissions& permissions) const override {
    if (follow(path).type == FileType::directory) {
      return;
    }
    make_folders(path.parent(), {});
    const Attempt attempt("make the folder", path);
    if (inspect(path).exists()) {
      attempt.fail("a file or a broken link is in its place");
    }
    // The real disk also gives a folder its owner a moment after making it.
    const FileState state =
        new_state(FileType::directory, permissions.mode.value_or(k_folder_mode));
    const Inode folder = m_drive.create(place_to_change(path, attempt), state, attempt);
    if (!permissions.met_by(state) || permissions.extended) {
      m_drive.set_state(folder, with_permissions(m_drive.state_of(folder), permissions), attempt);
    }
  }

  Path make_unique_folder(const Path& parent, std::string_view prefix) const override {
    const Attempt attempt("make a folder in", parent);
    Path path = parent / unused_name(place_of(resolve(parent)), prefix);
    m_drive.create(place_to_change(path, attempt),
                   new_state(FileType::directory, k_private_folder_mode), attempt);
    return path;
  }

  void make_link(const Path& path, const std::string& target,
                 const Permissions& owner) const override {
    const Attempt attempt("make the link", path);
    FileState state = with_permissions(new_state(FileType::link, Mode{0777}), owner);
    state.link_target = target;
    m_drive.create(place_to_replace(path, attempt), state, attempt);
  }

  void make_hard_link(const Path& path, const Path& existing) const override {
    const Attempt attempt("link " + path.str() + " to", existing);
    const Inode file = existing_at(locate(existing, attempt), attempt);
    m_drive.link(place_to_replace(path, attempt), file, attempt);
  }

  void rename(const Path& from, const Path& to) const override {
    const Attempt attempt("move " + from.str() + " to", to);
    const Path source = place_to_change(from, attempt);
    existing_at(source, attempt);
    m_drive.move(source, place_to_replace(to, attempt), attempt);
  }

  void set_permissions(const Path& path, const Permissions& permissions) const override {
    const Attempt attempt("set the permissions of", path);
    const FileState state = owned_state(locate(path, attempt), attempt);
    m_drive.set_state(state.inode, with_permissions(state, permissions), attempt);
  }

  void remove(const Path& path) const override {
    const Attempt attempt("remove", path);
    if (!inspect(path).exists()) {
      return;
    }
    const Path place = place_to_change(path, attempt);
    if (!m_drive.names_in(place).empty()) {
      fail_with_errno(attempt, ENOTEMPTY);
    }
    m_drive.unlink(place, attempt);
  }

  void remove_tree(const Path& path) const override {
    if (path.is_root()) {
      Attempt("remove", path).fail("it is the root folder");
    }
    for (const auto& name : inspect(path).type == FileType::directory ? list(path) : Strings{}) {
      remove_tree(path / name);
    }
    remove(path);
  }

  void sync(const Path& path) const override {
    m_drive.sync(std::nullopt, Attempt("flush the disk that holds", path));
  }

  std::unique_ptr<host::FileLock> try_lock(const Path& path) const override {
    const Inode file = open_or_make(path, Attempt("lock", path));
    return m_drive.locks().insert(file).second ? std::make_unique<FakeLock>(m_drive, file)
                                               : nullptr;
  }

  std::optional<host::LockHolder> lock_holder(const Path& path) const override {
    return m_drive.locks().contains(follow(path).inode) ? std::optional(host::LockHolder{})
                                                        : std::nullopt;
  }

 private:
  Path place_of(const Path& resolved) const {
    return m_root.is_root() ? resolved : m_root / resolved.str().substr(1);
  }

  FileState state_at(const Path& place) const {
    const auto inode = m_drive.find(place);
    return inode ? m_drive.state_of(*inode) : FileState{};
  }

  FileState new_state(FileType type, Mode mode) const {
    return {type, mode, m_user.uid, m_user.gid};
  }

  bool may(const FileState& state, uint32_t rights) const {
    const bool is_in_group = state.gid == m_user.gid || includes(m_user.groups, state.gid);
    const uint32_t shift = state.uid == m_user.uid ? 6 : (is_in_group ? 3 : 0);
    return m_user.is_root() || ((state.mode.bits >> shift) & rights) == rights;
  }

  void require(const FileState& state, uint32_t rights, const Attempt& attempt) const {
    if (!may(state, rights)) {
      fail_with_errno(attempt, EACCES);
    }
  }

  // Returns `path` with its links replaced, which never leads above the root.
  Path walk(const Path& path, bool follows_last, const Attempt& attempt) const {
    constexpr int k_most_links = 40;
    Path reached;
    Strings ahead = path.parts();
    for (int links = 0; !ahead.empty();) {
      if (const FileState here = state_at(place_of(reached)); here.type == FileType::directory) {
        require(here, k_may_enter, attempt);
      }
      const Path next = reached / ahead.front();
      ahead.erase(ahead.begin());
      const FileState state = state_at(place_of(next));
      if (state.type != FileType::link || (ahead.empty() && !follows_last)) {
        reached = next;
        continue;
      }
      if (++links > k_most_links) {
        fail_with_errno(attempt, ELOOP);
      }
      const Strings names = split(state.link_target, '/');
      ahead.insert(ahead.begin(), names.begin(), names.end());
      reached = state.link_target.starts_with('/') ? Path() : reached;
    }
    return reached;
  }

  Path locate(const Path& path, const Attempt& attempt) const {
    return place_of(walk(path, false, attempt));
  }

  // The user must be able to add and remove names in its folder.
  Path place_to_change(const Path& path, const Attempt& attempt) const {
    const Path resolved = walk(path, false, attempt);
    Path folder;
    for (const auto& name : resolved.parent().parts()) {
      folder = folder / name;
      if (const FileState state = state_at(place_of(folder)); state.type != FileType::directory) {
        attempt.fail(state.exists() ? folder.str() + " is not a folder"
                                    : "there is no folder " + folder.str());
      }
    }
    require(state_at(place_of(folder)), k_may_write, attempt);
    return place_of(resolved);
  }

  Path place_to_replace(const Path& path, const Attempt& attempt) const {
    Path place = place_to_change(path, attempt);
    if (state_at(place).type == FileType::directory) {
      attempt.fail("it is a folder");
    }
    return place;
  }

  Inode existing_at(const Path& place, const Attempt& attempt) const {
    const auto inode = m_drive.find(place);
    if (!inode) {
      fail_with_errno(attempt, ENOENT);
    }
    return *inode;
  }

  FileState owned_state(const Path& place, const Attempt& attempt) const {
    FileState state = m_drive.state_of(existing_at(place, attempt));
    if (!m_user.is_root() && state.uid != m_user.uid) {
      fail_with_errno(attempt, EPERM);
    }
    return state;
  }

  std::optional<Inode> open_regular(const Path& place, uint32_t rights,
                                    const Attempt& attempt) const {
    const FileState state = state_at(place);
    if (!state.exists()) {
      return std::nullopt;
    }
    if (state.type != FileType::regular) {
      attempt.fail(state.type == FileType::link ? "it is a link" : "it is a folder");
    }
    require(state, rights, attempt);
    return state.inode;
  }

  Inode open_or_make(const Path& path, const Attempt& attempt) const {
    if (const auto file = open_regular(locate(path, attempt), k_may_write, attempt)) {
      return *file;
    }
    const Inode file = m_drive.create(place_to_change(path, attempt),
                                      new_state(FileType::regular, k_private_file_mode), attempt);
    m_drive.sync(file, attempt);
    return file;
  }

  std::string unused_name(const Path& folder, std::string_view prefix) const {
    for (uint32_t number = 0;; ++number) {
      if (auto name = fmt::format("{}{:08x}", prefix, number); !m_drive.find(folder / name)) {
        return name;
      }
    }
  }

  FakeDrive& m_drive;
  Path m_root;
  User m_user;
};

}  // namespace

host::Files files_on(FakeDrive& drive) {
  return host::Files(std::make_shared<FakeDisk>(drive, Path(), User{}));
}

}  // namespace provision

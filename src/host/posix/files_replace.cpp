// These are the calls of SystemDisk that put something in place in one move.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "host/posix/attributes.hpp"
#include "host/posix/descriptor.hpp"
#include "host/posix/identity.hpp"
#include "host/posix/planted.hpp"
#include "host/posix/walk.hpp"
#include "host/system_disk.hpp"

namespace provision::host {
namespace {

// A file or link that waits beside its final place, under a name of its own. That name does not
// grow out of the final one, which may already be as long as a name can be.
class Staged {
 public:
  using Maker = std::function<int(const Descriptor& folder, const std::string& name)>;

  Staged(const Descriptor& root, std::shared_ptr<const User> user, const Path& path,
         Attempt attempt, const Maker& make)
      : m_user(std::move(user)), m_attempt(std::move(attempt)) {
    const ActingAs acting(m_user.get());
    m_place = walk(root, path, Last::keep);
    m_place.require(m_attempt);
    require_replaceable();
    m_name = make_with_unique_name(
        k_temporary_prefix, [&](const std::string& name) { return make(m_place.folder, name); },
        m_attempt);
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;

  // This is needed after publish() too, since renaming one name of a file onto another leaves both.
  ~Staged() {
    try {
      const ActingAs acting(m_user.get());
      unlinkat(m_place.folder.get(), m_name.c_str(), 0);
    } catch (const std::exception&) {
      return;  // A stray file is less harm than ending the run.
    }
  }

  [[nodiscard]] const User* user() const { return m_user.get(); }
  [[nodiscard]] const Attempt& attempt() const { return m_attempt; }

  [[nodiscard]] Descriptor open_itself() const { return open(m_name); }

  // Opens the regular file being replaced, unless it is planted and so must not hand on its mode.
  [[nodiscard]] std::optional<Descriptor> open_replaced() const {
    const ActingAs acting(m_user.get());
    const auto status = m_place.status(m_attempt);
    if (!status || !S_ISREG(status->st_mode)) {
      return std::nullopt;
    }
    Descriptor file = open(m_place.name);
    const FileStatus opened = status_of(file, m_attempt);
    if (!S_ISREG(opened.st_mode)) {
      m_attempt.fail("something else took its place");
    }
    return is_planted_file(opened, m_place.folder) ? std::nullopt : std::optional(std::move(file));
  }

  void publish(bool sync) const {
    const ActingAs acting(m_user.get());
    const int folder = m_place.folder.get();
    m_attempt.check(renameat(folder, m_name.c_str(), folder, m_place.name.c_str()));
    if (sync) {
      sync_folder(m_place.folder, m_attempt);
    }
  }

 private:
  void require_replaceable() const {
    const auto status = m_place.status(m_attempt);
    if (status && !S_ISREG(status->st_mode) && !S_ISLNK(status->st_mode)) {
      m_attempt.fail(S_ISDIR(status->st_mode) ? "it is a folder" : "it is not a regular file");
    }
  }

  [[nodiscard]] Descriptor open(const std::string& name) const {
    const ActingAs acting(m_user.get());
    Descriptor file = open_for_attributes(m_place.folder, name);
    m_attempt.check(file.get());
    return file;
  }

  std::shared_ptr<const User> m_user;
  Attempt m_attempt;
  Place m_place;
  std::string m_name;
};

class StagedFile final : public AtomicFile {
 public:
  StagedFile(const Descriptor& root, std::shared_ptr<const User> user, const Path& path,
             Permissions permissions)
      : m_permissions(std::move(permissions)),
        m_staged(root, std::move(user), path, Attempt("write", path),
                 [this](const Descriptor& folder, const std::string& name) {
                   m_file =
                       open_in(folder, name, O_WRONLY | O_CREAT | O_EXCL, k_private_file_mode.bits);
                   return m_file.get();
                 }) {}

  void write(std::string_view data) override {
    constexpr size_t k_batch = size_t{8} << 20U;
    write_all(m_file, data, m_staged.attempt());
    // The disk starts on a large file now, so that the sync at the end has little left to wait for.
    if (m_unsent += data.size(); m_unsent >= k_batch) {
      sync_file_range(m_file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
      m_unsent = 0;
    }
  }

  void commit(bool sync, std::optional<int64_t> modified) override {
    const Attempt& attempt = m_staged.attempt();
    if (modified) {
      const ActingAs acting(m_staged.user());
      const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {*modified, 0}}};
      attempt.check(futimens(m_file.get(), times.data()));
    }
    set_attributes();
    if (sync) {
      attempt.check(fsync(m_file.get()));
    }
    attempt.check(close(m_file.release()));  // NFS may report a full disk only now.
    m_staged.publish(sync);
  }

 private:
  void set_attributes() {
    if (const auto old = m_staged.open_replaced()) {
      finish_replacement(m_file, *old, m_permissions, m_staged.user(), m_staged.attempt());
    } else {
      m_permissions.mode = m_permissions.mode.value_or(k_file_mode);
      finish_new(m_file, m_permissions, m_staged.user(), m_staged.attempt());
    }
  }

  Permissions m_permissions;
  size_t m_unsent = 0;
  Descriptor m_file;  // It is set while m_staged is made, so it must come first.
  Staged m_staged;
};

}  // namespace

std::unique_ptr<AtomicFile> SystemDisk::begin_write(const Path& path,
                                                    const Permissions& permissions) const {
  return std::make_unique<StagedFile>(m_root->folder, m_user, path, permissions);
}

void SystemDisk::make_link(const Path& path, const std::string& target,
                           const Permissions& owner) const {
  const Attempt attempt("make the link", path);
  if (target.empty() || target.find('\0') != std::string::npos) {
    attempt.fail("its target is empty or holds a NUL character");
  }
  const Staged link(m_root->folder, m_user, path, attempt,
                    [&](const Descriptor& folder, const std::string& name) {
                      return symlinkat(target.c_str(), folder.get(), name.c_str());
                    });
  if (owner.uid || owner.gid) {
    finish_new(link.open_itself(), {.uid = owner.uid, .gid = owner.gid}, m_user.get(), attempt);
  }
  link.publish(false);
}

void SystemDisk::make_hard_link(const Path& path, const Path& existing) const {
  const Attempt attempt("link " + path.str() + " to", existing);
  const ActingAs acting(m_user.get());
  const Place from = walk(m_root->folder, existing, Last::keep);
  from.require(attempt);
  const Staged link(m_root->folder, m_user, path, attempt,
                    [&](const Descriptor& folder, const std::string& name) {
                      return linkat(from.folder.get(), from.name.c_str(), folder.get(),
                                    name.c_str(), 0);
                    });
  link.publish(false);
}

void SystemDisk::rename(const Path& from, const Path& to) const {
  const Attempt attempt("move " + from.str() + " to", to);
  const ActingAs acting(m_user.get());
  const Place source = walk(m_root->folder, from, Last::keep);
  const Place target = walk(m_root->folder, to, Last::keep);
  source.require(attempt);
  target.require(attempt);
  attempt.check(
      renameat(source.folder.get(), source.name.c_str(), target.folder.get(), target.name.c_str()));
}

}  // namespace provision::host

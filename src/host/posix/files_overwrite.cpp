// This is the call of SystemDisk that writes into a file with hard links.

#include <fcntl.h>
#include <linux/falloc.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "host/posix/attributes.hpp"
#include "host/posix/identity.hpp"
#include "host/posix/planted.hpp"
#include "host/posix/walk.hpp"
#include "host/system_disk.hpp"

namespace provision::host {
namespace {

class OverwrittenFile final : public AtomicFile {
 public:
  OverwrittenFile(const Descriptor& root, std::shared_ptr<const User> user, const Path& path,
                  uint64_t size, Permissions permissions)
      : m_user(std::move(user)), m_attempt("write", path), m_wanted(std::move(permissions)) {
    const ActingAs acting(m_user.get());
    const Place place = walk(root, path, Last::keep);
    place.require(m_attempt);
    const Descriptor handle = open_for_attributes(place.folder, place.name);
    m_attempt.check(handle.get());
    const FileStatus status = status_of(handle, m_attempt);
    if (!S_ISREG(status.st_mode)) {
      m_attempt.fail("something else took its place");
    }
    if (is_planted_file(status, place.folder)) {
      refuse_planted_file(m_attempt);
    }
    const Mode mode{status.st_mode & ALLPERMS};
    // Writing takes away set-id bits and capabilities, so commit() gives them back.
    if (!m_wanted.mode && m_wanted.met_by({.uid = status.st_uid, .gid = status.st_gid})) {
      m_wanted.mode = mode;
    }
    if (!m_wanted.extended) {
      m_wanted.extended = readable_attributes(handle);
    }
    open_for_writing(place, handle, status);
    // A full disk must show before the old content is touched.
    if (size > 0 &&
        fallocate(m_file.get(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(size)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT)) {
      m_attempt.fail(errno);
    }
    // A secret goes in only once the file is private.
    const uint32_t lost = ~m_wanted.mode.value_or(mode).bits & (S_IRWXG | S_IRWXO);
    apply_permissions(m_file, {Mode{mode.bits & ~lost}}, m_attempt);
  }

  void write(std::string_view data) override {
    write_all(m_file, data, m_attempt);
    m_size += static_cast<off_t>(data.size());
  }

  void commit(bool sync, std::optional<int64_t> modified) override {
    {
      const ActingAs acting(m_user.get());
      m_attempt.check(ftruncate(m_file.get(), m_size));
      if (modified) {
        const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {*modified, 0}}};
        m_attempt.check(futimens(m_file.get(), times.data()));
      }
    }
    finish_new(m_file, m_wanted, m_user.get(), m_attempt);
    if (sync) {
      m_attempt.check(fsync(m_file.get()));
    }
    m_attempt.check(close(m_file.release()));
  }

 private:
  // A read-only file can be replaced, so its owner may overwrite it too.
  void open_for_writing(const Place& place, const Descriptor& handle, const FileStatus& status) {
    const Mode mode{status.st_mode & ALLPERMS};
    apply_permissions(handle, {Mode{mode.bits | S_IWUSR}}, m_attempt);
    m_file = open_in(place.folder, place.name, O_WRONLY);
    const int code = errno;
    apply_permissions(handle, {mode}, m_attempt);
    if (!m_file.is_open()) {
      m_attempt.fail(code);
    }
    const FileStatus opened = status_of(m_file, m_attempt);
    if (opened.st_ino != status.st_ino || opened.st_dev != status.st_dev) {
      m_attempt.fail("something else took its place");
    }
  }

  std::shared_ptr<const User> m_user;
  Attempt m_attempt;
  Permissions m_wanted;
  Descriptor m_file;
  off_t m_size = 0;
};

}  // namespace

std::unique_ptr<AtomicFile> SystemDisk::begin_overwrite(const Path& path, uint64_t size,
                                                        const Permissions& permissions) const {
  return std::make_unique<OverwrittenFile>(m_root->folder, m_user, path, size, permissions);
}

}  // namespace provision::host

// These are the calls of SystemDisk that keep a file open: for appending, or for its lock.

#include "host/windows/security.hpp"
#include "host/windows/walk.hpp"

namespace provision::host {
namespace {

// A file that it makes is private.
Handle open_or_make(const Path& root, const Path& path, const Attempt& attempt) {
  const Place place(root, path, attempt);
  require_windows_path(place.path());
  const Access access(k_private_file_mode);
  SECURITY_ATTRIBUTES security = access.attributes();
  Handle file(CreateFileW(long_name(place.path()).c_str(), GENERIC_READ | GENERIC_WRITE,
                          k_share_all, &security, OPEN_ALWAYS, FILE_FLAG_OPEN_REPARSE_POINT,
                          nullptr));
  attempt.check(file.is_open());
  if (look_at(place.path(), attempt).state.type != FileType::regular) {
    attempt.fail("it is not a regular file");
  }
  return file;
}

class OpenAppendFile final : public AppendFile {
 public:
  OpenAppendFile(Handle file, Attempt attempt)
      : m_file(std::move(file)), m_attempt(std::move(attempt)) {}

  void write(std::string_view data) override {
    m_attempt.check(SetFilePointerEx(m_file.get(), {}, nullptr, FILE_END));
    m_attempt.check(write_all(m_file.get(), data));
  }
  void truncate() override {
    m_attempt.check(SetFilePointerEx(m_file.get(), {}, nullptr, FILE_BEGIN));
    m_attempt.check(SetEndOfFile(m_file.get()));
  }
  void sync() override { m_attempt.check(FlushFileBuffers(m_file.get())); }

 private:
  Handle m_file;
  Attempt m_attempt;
};

// A lock keeps others from reading what it covers, so it covers a byte far past the end.
OVERLAPPED locked_place() {
  OVERLAPPED place{};
  place.OffsetHigh = 1;
  return place;
}

class HeldLock final : public FileLock {
 public:
  explicit HeldLock(Handle file) : m_file(std::move(file)) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  // Closing would release it too, but only some time later.
  ~HeldLock() override {
    OVERLAPPED place = locked_place();
    UnlockFileEx(m_file.get(), 0, 1, 0, &place);
  }

 private:
  Handle m_file;
};

std::unique_ptr<FileLock> lock(Handle file, const Attempt& attempt) {
  OVERLAPPED place = locked_place();
  if (LockFileEx(file.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                 &place) == 0) {
    attempt.check(GetLastError() == ERROR_LOCK_VIOLATION);
    return nullptr;
  }
  return std::make_unique<HeldLock>(std::move(file));
}

}  // namespace

std::unique_ptr<AppendFile> SystemDisk::open_for_append(const Path& path) const {
  const Attempt attempt("write", path);
  return std::make_unique<OpenAppendFile>(
      open_or_make(m_root->folder, m_root->locate(path), attempt), attempt);
}

std::unique_ptr<FileLock> SystemDisk::try_lock(const Path& path) const {
  const Attempt attempt("lock", path);
  return lock(open_or_make(m_root->folder, m_root->locate(path), attempt), attempt);
}

// Windows does not say who holds a lock.
std::optional<LockHolder> SystemDisk::lock_holder(const Path& path) const {
  Handle file = open_itself(resolve(path), GENERIC_READ);
  if (!file.is_open() || lock(std::move(file), Attempt("look at the lock", path))) {
    return std::nullopt;
  }
  return LockHolder{};
}

}  // namespace provision::host

// These are the calls of SystemDisk that keep a file open: for appending, as scratch, or for its
// lock.

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "host/files.hpp"
#include "host/posix/identity.hpp"
#include "host/posix/walk.hpp"
#include "host/system_disk.hpp"
#include "host/workers.hpp"
#include "util/error.hpp"
#include "util/redact.hpp"

namespace provision::host {
namespace {

using Lock = struct flock;

constexpr size_t k_longest_command_line = 256;

// A file that it makes is private, and its name is durable.
Descriptor open_or_make(const Descriptor& root, const User* user, const Path& path, int flags,
                        const Attempt& attempt) {
  const ActingAs acting(user);
  const Place place = walk(root, path, Last::keep);
  place.require(attempt);
  while (true) {
    if (auto file = place.open_regular(flags, attempt)) {
      return std::move(*file);
    }
    Descriptor file =
        open_in(place.folder, place.name, flags | O_CREAT | O_EXCL, k_private_file_mode.bits);
    if (file.is_open()) {
      attempt.check(fchmod(file.get(), k_private_file_mode.bits));
      sync_folder(place.folder, attempt);
      return file;
    }
    if (errno != EEXIST) {
      attempt.fail(errno);
    }
  }
}

class OpenAppendFile final : public AppendFile {
 public:
  OpenAppendFile(Descriptor file, Attempt attempt)
      : m_file(std::move(file)), m_attempt(std::move(attempt)) {}

  void write(std::string_view data) override { write_all(m_file, data, m_attempt); }
  void truncate() override { m_attempt.check(ftruncate(m_file.get(), 0)); }
  void sync() override { m_attempt.check(fdatasync(m_file.get())); }

 private:
  Descriptor m_file;
  Attempt m_attempt;
};

class NamelessFile final : public ScratchFile {
 public:
  NamelessFile(Descriptor file, Attempt attempt)
      : m_file(std::move(file)), m_attempt(std::move(attempt)) {}

  void write(std::string_view data) override { write_all(m_file, data, m_attempt); }

  void stream(uint64_t offset, uint64_t size, const ByteSink& sink) const override {
    constexpr uint64_t k_block = uint64_t{256} * 1024;
    std::string buffer(std::min(size, k_block), '\0');
    for (const uint64_t end = offset + size; offset < end;) {
      ssize_t count = 0;
      {
        const GivingWay waiting;
        count =
            TEMP_FAILURE_RETRY(pread(m_file.get(), buffer.data(), std::min(end - offset, k_block),
                                     static_cast<off_t>(offset)));
        m_attempt.check(count);
      }
      if (count == 0) {
        m_attempt.fail(EIO);
      }
      sink({buffer.data(), static_cast<size_t>(count)});
      offset += static_cast<uint64_t>(count);
    }
  }

 private:
  Descriptor m_file;
  Attempt m_attempt;
};

class HeldLock final : public FileLock {
 public:
  explicit HeldLock(Descriptor file) : m_file(std::move(file)) {}

 private:
  Descriptor m_file;
};

Lock whole_file_lock() {
  Lock lock{};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

std::string command_line_of(pid_t pid) {
  try {
    const Path path = Path("/proc") / std::to_string(pid) / "cmdline";
    Strings words = split(Files().read(path).value_or(""), '\0');
    // Which of another run's variables are secret is not known here.
    for (size_t i = 1; i < words.size(); ++i) {
      const std::string_view flag = words[i].starts_with("--set=") ? "--set=" : "";
      if (!flag.empty() || words[i - 1] == "--set") {
        words[i] = words[i].substr(0, words[i].find('=', flag.size())) + "=***";
      }
    }
    return redact(trim(join(words, " "))).substr(0, k_longest_command_line);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::unique_ptr<AppendFile> SystemDisk::open_for_append(const Path& path) const {
  const Attempt attempt("write", path);
  return std::make_unique<OpenAppendFile>(
      open_or_make(m_root->folder, m_user.get(), path, O_WRONLY | O_APPEND, attempt), attempt);
}

std::unique_ptr<ScratchFile> SystemDisk::open_scratch_in(const Path& folder) const {
  constexpr int k_nameless = 020000000 | O_DIRECTORY;  // glibc 2.17 lacks O_TMPFILE.
  const ActingAs acting(m_user.get());
  const Place place = walk(m_root->folder, folder, Last::enter);
  Descriptor file = place.obstacle == 0
                        ? open_in(place.folder, ".", k_nameless | O_RDWR, k_private_file_mode.bits)
                        : Descriptor();
  return file.is_open() ? std::make_unique<NamelessFile>(std::move(file),
                                                         Attempt("use scratch space in", folder))
                        : nullptr;
}

std::unique_ptr<FileLock> SystemDisk::try_lock(const Path& path) const {
  const Attempt attempt("lock", path);
  Descriptor file = open_or_make(m_root->folder, m_user.get(), path, O_RDWR, attempt);
  Lock lock = whole_file_lock();
  const int result = fcntl(file.get(), F_SETLK, &lock);
  if (result < 0 && (errno == EAGAIN || errno == EACCES)) {
    return nullptr;
  }
  attempt.check(result);
  return std::make_unique<HeldLock>(std::move(file));
}

std::optional<LockHolder> SystemDisk::lock_holder(const Path& path) const {
  const Attempt attempt("look at the lock", path);
  Lock lock = whole_file_lock();
  {
    const ActingAs acting(m_user.get());
    const auto file = walk(m_root->folder, path, Last::follow).open_regular(O_RDONLY, attempt);
    if (!file) {
      return std::nullopt;
    }
    attempt.check(fcntl(file->get(), F_GETLK, &lock));
  }
  if (lock.l_type == F_UNLCK) {
    return std::nullopt;
  }
  return lock.l_pid > 0 ? LockHolder{lock.l_pid, command_line_of(lock.l_pid)} : LockHolder{};
}

}  // namespace provision::host

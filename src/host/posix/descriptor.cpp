#include "host/posix/descriptor.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace provision::host {
namespace {

constexpr size_t k_first_read_size = 4096;
constexpr size_t k_largest_read_size = size_t{256} * 1024;

std::string hint_for(int code) {
  if (code == ENOSPC || code == EDQUOT) {
    return k_free_some_space;
  }
  return {};
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const int number = other.release();
  close();
  m_number = number;
  return *this;
}

void Descriptor::close() {
  if (is_open()) {
    const int code = errno;
    ::close(release());
    errno = code;
  }
}

void Attempt::fail(int code) const {
  fail(code, std::generic_category().message(code), hint_for(code));
}

void Attempt::check(int64_t result) const {
  if (result < 0) {
    fail(errno);
  }
}

Descriptor open_in(const Descriptor& folder, const std::string& name, int flags, mode_t mode) {
  constexpr int k_always = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
  return Descriptor(openat(folder.get(), name.c_str(), flags | k_always, mode));
}

FileStatus status_of(const Descriptor& file, const Attempt& attempt) {
  FileStatus status{};
  attempt.check(fstat(file.get(), &status));
  return status;
}

void read_up_to(int file, size_t limit, const ByteSink& sink, const Attempt& attempt) {
  std::string buffer(k_first_read_size, '\0');
  while (limit > 0) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(read(file, buffer.data(), std::min(buffer.size(), limit)));
    attempt.check(count);
    if (count == 0) {
      return;
    }
    const auto size = static_cast<size_t>(count);
    sink({buffer.data(), size});
    limit -= size;
    if (size == buffer.size()) {
      buffer.resize(std::min(4 * size, k_largest_read_size));
    }
  }
}

std::string read_text(const Descriptor& file, size_t limit, const Attempt& attempt, size_t size) {
  std::string text(std::min(size == 0 ? k_first_read_size : size + 1, limit), '\0');
  size_t filled = 0;
  while (filled < limit) {
    if (filled == text.size()) {
      // One extra byte shows the end of the file. Files of /proc claim to be empty.
      const auto whole = static_cast<size_t>(status_of(file, attempt).st_size) + 1;
      text.resize(std::min(std::max(whole, 2 * filled), limit));
    }
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), &text[filled], text.size() - filled));
    attempt.check(count);
    filled += static_cast<size_t>(count);
    if (count == 0 || filled == size) {
      break;
    }
  }
  text.resize(filled);
  if (filled < k_first_read_size && filled != size) {
    text.shrink_to_fit();
  }
  return text;
}

void write_all(const Descriptor& file, std::string_view data, const Attempt& attempt) {
  while (!data.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), data.data(), data.size()));
    attempt.check(count);
    data.remove_prefix(static_cast<size_t>(count));
  }
}

Strings names_in(const Descriptor& folder, const Attempt& attempt) {
  Descriptor readable = open_in(folder, ".", O_RDONLY | O_DIRECTORY);
  attempt.check(readable.get());
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(readable.get()), closedir);
  if (!entries) {
    attempt.fail(errno);
  }
  readable.release();

  Strings names;
  for (errno = 0; const dirent* entry = readdir(entries.get()); errno = 0) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  if (errno != 0) {
    attempt.fail(errno);
  }
  std::ranges::sort(names);
  return names;
}

void sync_folder(const Descriptor& folder, const Attempt& attempt) {
  const Descriptor readable = open_in(folder, ".", O_RDONLY | O_DIRECTORY);
  if ((!readable.is_open() || fsync(readable.get()) < 0) && errno != EACCES && errno != EINVAL) {
    attempt.fail(errno);
  }
}

std::string make_with_unique_name(std::string_view prefix,
                                  const std::function<int(const std::string&)>& make,
                                  const Attempt& attempt) {
  constexpr int k_tries = 100;
  thread_local std::random_device random;
  for (int tries = 0; tries < k_tries; ++tries) {
    std::string name = fmt::format("{}{:08x}", prefix, random());
    if (make(name) >= 0) {
      return name;
    }
    if (errno != EEXIST) {
      attempt.fail(errno);
    }
  }
  attempt.fail("no unused name was found");
}

}  // namespace provision::host

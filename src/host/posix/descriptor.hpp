#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "host/attempt.hpp"
#include "host/files.hpp"
#include "util/path.hpp"

namespace provision::host {

using FileStatus = struct stat;

// Owns a file descriptor, or holds the -1 of a call that failed.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor() { close(); }

  [[nodiscard]] int get() const { return m_number; }
  [[nodiscard]] bool is_open() const { return m_number >= 0; }
  int release() { return std::exchange(m_number, -1); }
  void close();  // Leaves errno as it was.

 private:
  int m_number = -1;
};

// Follows no link, waits for no FIFO, and is not inherited. Leaves the cause of a failure in errno.
Descriptor open_in(const Descriptor& folder, const std::string& name, int flags, mode_t mode = 0);
FileStatus status_of(const Descriptor& file, const Attempt& attempt);
// Reads until the end, not to the stated size: files of /proc and /sys misstate theirs.
void read_up_to(int file, size_t limit, const ByteSink& sink, const Attempt& attempt);
// This avoids copying and regrowing, since dpkg's status has megabytes.
// If the file's `size` is given, one call usually reads it.
std::string read_text(const Descriptor& file, size_t limit, const Attempt& attempt,
                      size_t size = 0);
void write_all(const Descriptor& file, std::string_view data, const Attempt& attempt);
// Returns the names sorted, and without "." and "..".
Strings names_in(const Descriptor& folder, const Attempt& attempt);
// Makes the folder's entries durable, where it can be read and its file system is able to.
void sync_folder(const Descriptor& folder, const Attempt& attempt);

// Offers names that start with `prefix` until `make` finds one free, and returns that one.
// `make` answers as a system call does, with EEXIST for a name in use.
std::string make_with_unique_name(std::string_view prefix,
                                  const std::function<int(const std::string&)>& make,
                                  const Attempt& attempt);

}  // namespace provision::host

#pragma once

#include <windows.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "host/attempt.hpp"

// Every use of the Windows API needs these.
namespace provision::host {

std::wstring to_wide(std::string_view text);
std::string to_utf8(std::wstring_view text);
// Adds the prefix that lifts the limit of 260 characters, and that makes NUL a name like others.
std::wstring long_name(const Path& path);
// Removes that prefix, or the kernel's form of it.
std::string plain_name(std::wstring_view name);
std::string describe_error(DWORD code);
int last_error();

// This wraps a call that fills a buffer and returns the length, or at least the buffer's size if it
// is too small. It returns empty text on failure.
std::wstring read_text(const std::function<DWORD(wchar_t* buffer, DWORD size)>& call);
// Reads texts that each end with a NUL, up to an empty one.
Strings read_text_list(const wchar_t* list);

Path system_folder();  // It returns System32.

// Owns a handle, or holds what a call that failed returned.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : m_handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : m_handle(std::exchange(other.m_handle, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept;
  ~Handle() { close(); }

  [[nodiscard]] HANDLE get() const { return m_handle; }
  [[nodiscard]] bool is_open() const { return m_handle != nullptr; }
  void close();  // Leaves the last error as it was.

 private:
  HANDLE m_handle = nullptr;
};

using DataSink = std::function<void(std::string_view)>;

// A pipe whose writer has gone ends as a file does.
void read_up_to(HANDLE file, size_t limit, const DataSink& sink, const Attempt& attempt);
// Returns false on failure.
bool write_all(HANDLE file, std::string_view data);

// Windows counts tenths of microseconds since 1601.

inline constexpr int64_t k_ticks_per_second = 10'000'000;
inline constexpr int64_t k_seconds_until_1970 = 11'644'473'600;

inline int64_t seconds_of(const FILETIME& time) {
  const uint64_t ticks = (uint64_t{time.dwHighDateTime} << 32U) | time.dwLowDateTime;
  return static_cast<int64_t>(ticks / k_ticks_per_second) - k_seconds_until_1970;
}

inline FILETIME file_time_of(int64_t seconds) {
  const uint64_t ticks =
      (static_cast<uint64_t>(seconds) + k_seconds_until_1970) * k_ticks_per_second;
  return {static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32U)};
}

}  // namespace provision::host

#pragma once

#include <windows.h>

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

Path system_folder();  // System32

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

}  // namespace provision::host

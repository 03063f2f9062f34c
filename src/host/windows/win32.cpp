#include "host/windows/win32.hpp"

#include <fmt/core.h>

#include <array>

namespace provision::host {
namespace {

constexpr size_t k_largest_transfer = size_t{256} * 1024;
constexpr DWORD k_elevation_required = 740;  // mingw-w64 10 has no name for it.

std::string hint_for(DWORD code) {
  switch (code) {
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return k_free_some_space;
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      return "close the programs that use it, then run the same command again";
    case k_elevation_required:
    case ERROR_PRIVILEGE_NOT_HELD:
      return "run the same command in a terminal that was started as Administrator";
    default:
      return {};
  }
}

}  // namespace

std::wstring to_wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  wide.resize(static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, text.data(),
                                                      static_cast<int>(text.size()), wide.data(),
                                                      static_cast<int>(wide.size()))));
  return wide;
}

std::string to_utf8(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                          static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

std::wstring long_name(const Path& path) {
  const std::string& text = path.str();
  return to_wide(text.starts_with('\\') ? R"(\\?\UNC)" + text.substr(1) : R"(\\?\)" + text);
}

std::string plain_name(std::wstring_view name) {
  if (name.starts_with(LR"(\\?\)") || name.starts_with(LR"(\??\)")) {
    name.remove_prefix(4);
    if (name.starts_with(LR"(UNC\)")) {
      return "\\" + to_utf8(name.substr(3));
    }
  }
  return to_utf8(name);
}

std::string describe_error(DWORD code) {
  if (code == ERROR_SHARING_VIOLATION) {
    return "another program is using it";
  }
  std::array<wchar_t, 512> buffer{};
  const DWORD size = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, buffer.data(), buffer.size(), nullptr);
  std::string text = replace_all(trim(to_utf8({buffer.data(), size})), "%1", "it");
  if (text.ends_with('.')) {
    text.pop_back();
  }
  // The text is in the user's language; the number can be searched for.
  return std::string(trim(fmt::format("{} (error {})", text, code)));
}

int last_error() {
  return static_cast<int>(GetLastError());
}

void Attempt::fail(int code) const {
  fail(code, describe_error(static_cast<DWORD>(code)), hint_for(static_cast<DWORD>(code)));
}

void Attempt::check(int64_t result) const {
  if (result == 0) {
    fail(last_error());
  }
}

std::wstring read_text(const std::function<DWORD(wchar_t*, DWORD)>& call) {
  for (std::wstring text(MAX_PATH, L'\0');; text.resize(2 * text.size())) {
    if (const DWORD size = call(text.data(), static_cast<DWORD>(text.size())); size < text.size()) {
      text.resize(size);
      return text;
    }
  }
}

Strings read_text_list(const wchar_t* list) {
  Strings texts;
  for (; list != nullptr && *list != L'\0'; list += std::wstring_view(list).size() + 1) {
    texts.push_back(to_utf8(list));
  }
  return texts;
}

Path system_folder() {
  return Path(to_utf8(read_text(GetSystemDirectoryW)));
}

Handle& Handle::operator=(Handle&& other) noexcept {
  HANDLE handle = std::exchange(other.m_handle, nullptr);
  close();
  m_handle = handle;
  return *this;
}

void Handle::close() {
  if (is_open()) {
    const DWORD code = GetLastError();
    CloseHandle(std::exchange(m_handle, nullptr));
    SetLastError(code);
  }
}

void read_up_to(HANDLE file, size_t limit, const DataSink& sink, const Attempt& attempt) {
  std::string buffer(std::min(limit, k_largest_transfer), '\0');
  for (DWORD count = 0; limit > 0; limit -= count) {
    const auto size = static_cast<DWORD>(std::min(buffer.size(), limit));
    attempt.check(ReadFile(file, buffer.data(), size, &count, nullptr) != 0 ||
                  GetLastError() == ERROR_BROKEN_PIPE);
    if (count == 0) {
      return;
    }
    sink({buffer.data(), count});
  }
}

bool write_all(HANDLE file, std::string_view data) {
  for (DWORD count = 0; !data.empty(); data.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min(data.size(), k_largest_transfer));
    if (WriteFile(file, data.data(), size, &count, nullptr) == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace provision::host

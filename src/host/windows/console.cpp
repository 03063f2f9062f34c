// These are the calls of system.hpp about arguments and the standard streams.

#include "host/windows/win32.hpp"
// These must come after windows.h.
#include <shellapi.h>

#include <memory>

#include "host/process.hpp"
#include "host/system.hpp"

namespace provision::host {
namespace {

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::out ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

Handle open_console(const wchar_t* name) {
  return Handle(CreateFileW(name, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                            nullptr, OPEN_EXISTING, 0, nullptr));
}

bool write_console(HANDLE console, std::string_view text) {
  const std::wstring wide = to_wide(text);
  DWORD written = 0;
  return wide.empty() || WriteConsoleW(console, wide.data(), static_cast<DWORD>(wide.size()),
                                       &written, nullptr) != 0;
}

}  // namespace

Strings start_up(int /*count*/, char** /*arguments*/) {
  // A missing DLL or an empty drive must give an error, not a dialog that nobody answers.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  for (const Stream stream : {Stream::out, Stream::err}) {
    if (DWORD mode = 0; GetConsoleMode(handle_of(stream), &mode) != 0) {
      SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
  }
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  const std::shared_ptr<void> owner(static_cast<void*>(words), LocalFree);
  Strings arguments;
  for (int i = 1; i < count; ++i) {
    arguments.push_back(to_utf8(words[i]));
  }
  return arguments;
}

// A console takes characters, whatever its code page. A file or a pipe gets UTF-8.
bool write_output(Stream stream, std::string_view text) {
  return is_terminal(stream) ? write_console(handle_of(stream), text)
                             : write_all(handle_of(stream), text);
}

bool is_input_a_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0;
}

// A service or a remote command may have a console that no window shows.
bool has_terminal() {
  return GetConsoleWindow() != nullptr;
}

void write_terminal(std::string_view text) {
  write_console(open_console(L"CONOUT$").get(), text);
}

bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0;
}

size_t terminal_columns() {
  constexpr size_t k_usual_columns = 80;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  return GetConsoleScreenBufferInfo(handle_of(Stream::err), &screen) != 0
             ? static_cast<size_t>(screen.srWindow.Right - screen.srWindow.Left) + 1
             : k_usual_columns;
}

// Ctrl-C ends the read, with nothing.
std::optional<std::string> read_terminal_line() {
  const Handle keyboard = open_console(L"CONIN$");
  std::wstring line;
  wchar_t c = L'\0';
  DWORD count = 0;
  while (!interrupted() && ReadConsoleW(keyboard.get(), &c, 1, &count, nullptr) != 0 && count > 0) {
    if (c == L'\n') {
      return to_utf8(line);
    }
    line.append(c == L'\r' ? 0 : 1, c);
  }
  return std::nullopt;
}

}  // namespace provision::host

// A Windows program that does as its first argument says, for the tests of provision.exe.
//
//   echo WORD...            prints each on a line
//   line                    prints its command line
//   variable NAME           prints its value
//   load DLL...             loads each by its bare name, and prints its path
//   exit CODE
//   hold FILE               locks the file and says so, and waits for ever
//   listen                  opens a window and says so, then prints each setting that changes
//   start WORD...           starts a program, and ends when that one does
//   unelevated WORD...      as start, with the rights of an ordinary user

#include "host/windows/win32.hpp"
// After windows.h.
#include <array>
#include <bit>

#include "host/files.hpp"
#include "host/system.hpp"
#include "util/quote.hpp"

namespace provision::host {
namespace {

void say(const std::string& line) {
  write_output(Stream::out, line + "\n");
}

Handle ordinary_token() {
  const Attempt attempt("give up the rights of an administrator");
  std::array<uint64_t, SECURITY_MAX_SID_SIZE / 8 + 1> sid{};
  DWORD size = sizeof sid;
  attempt.check(CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, sid.data(), &size));
  HANDLE token = nullptr;
  attempt.check(OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &token));
  const Handle own(token);
  SID_AND_ATTRIBUTES administrators{sid.data(), 0};
  attempt.check(
      CreateRestrictedToken(own.get(), 0, 1, &administrators, 0, nullptr, 0, nullptr, &token));
  return Handle(token);
}

int start(const Strings& words, const Handle& token) {
  std::wstring line = to_wide(windows_command_line(words));
  STARTUPINFOW startup{.cb = sizeof startup};
  PROCESS_INFORMATION created{};
  Attempt("start " + words.at(0))
      .check(CreateProcessAsUserW(token.get(), nullptr, line.data(), nullptr, nullptr, TRUE, 0,
                                  nullptr, nullptr, &startup, &created));
  DWORD code = 0;
  WaitForSingleObject(created.hProcess, INFINITE);
  GetExitCodeProcess(created.hProcess, &code);
  return static_cast<int>(code);
}

std::string path_of_loaded(const std::string& name) {
  HMODULE dll = LoadLibraryW(to_wide(name).c_str());
  Attempt("load " + name).check(dll != nullptr);
  return to_utf8(read_text(
      [&](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(dll, buffer, size); }));
}

LRESULT CALLBACK hear(HWND window, UINT message, WPARAM word, LPARAM data) {
  if (message == WM_SETTINGCHANGE && data != 0) {
    say(to_utf8(std::bit_cast<const wchar_t*>(data)));
  }
  return DefWindowProcW(window, message, word, data);
}

void listen() {
  const WNDCLASSW kind{.lpfnWndProc = hear, .lpszClassName = L"listener"};
  RegisterClassW(&kind);
  Attempt("open a window")
      .check(CreateWindowExW(0, kind.lpszClassName, L"", WS_POPUP, 0, 0, 1, 1, nullptr, nullptr,
                             nullptr, nullptr) != nullptr);
  say("listening");
  for (MSG message{}; GetMessageW(&message, nullptr, 0, 0) > 0;) {
    DispatchMessageW(&message);
  }
}

int obey(const std::string& order, const Strings& words) {
  if (order == "echo") {
    say(join(words, "\n"));
  } else if (order == "line") {
    say(to_utf8(GetCommandLineW()));
  } else if (order == "variable") {
    say(environment_variable(words.at(0)).value_or(""));
  } else if (order == "load") {
    for (const auto& name : words) {
      say(path_of_loaded(name));
    }
  } else if (order == "listen") {
    listen();
  } else if (order == "exit") {
    return static_cast<int>(std::stoll(words.at(0), nullptr, 0));
  } else if (order == "hold") {
    const auto lock = Files().try_lock(Path(words.at(0)));
    say(lock ? "holding" : "taken");
    Sleep(lock ? INFINITE : 0);
  } else {
    return start(words, order == "unelevated" ? ordinary_token() : Handle());
  }
  return 0;
}

}  // namespace
}  // namespace provision::host

int main(int argc, char** argv) {
  const auto arguments = provision::host::start_up(argc, argv);
  return provision::host::obey(arguments.at(0), {arguments.begin() + 1, arguments.end()});
}

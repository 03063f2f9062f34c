// These must come after windows.h.

#include "host/system.hpp"

#include <tlhelp32.h>
#include <wincrypt.h>
#include <windows.h>

#include <atomic>
#include <memory>

#include "host/attempt.hpp"
#include "host/platform.hpp"
#include "host/process.hpp"
#include "host/windows/certificates.hpp"
#include "host/windows/win32.hpp"

namespace provision::host {
namespace {

std::string pem_of(const CERT_CONTEXT& certificate) {
  const auto encode = [&](char* text, DWORD* size) {
    CryptBinaryToStringA(certificate.pbCertEncoded, certificate.cbCertEncoded,
                         CRYPT_STRING_BASE64HEADER | CRYPT_STRING_NOCR, text, size);
  };
  DWORD size = 0;
  encode(nullptr, &size);
  std::string text(size, '\0');
  encode(text.data(), &size);
  text.resize(size);
  return text;
}

}  // namespace

bool is_windows() {
  return true;
}

std::optional<std::string> environment_variable(const std::string& name) {
  const std::wstring value = read_text([&](wchar_t* buffer, DWORD size) {
    return GetEnvironmentVariableW(to_wide(name).c_str(), buffer, size);
  });
  return value.empty() ? std::nullopt : std::optional(to_utf8(value));
}

void set_environment_variable(const std::string& name, const std::string& value) {
  Attempt("set the variable " + name)
      .check(SetEnvironmentVariableW(to_wide(name).c_str(), to_wide(value).c_str()));
}

Path working_folder() {
  return Path(plain_name(
      read_text([](wchar_t* buffer, DWORD size) { return GetCurrentDirectoryW(size, buffer); })));
}

Path temporary_folder() {
  return Path(plain_name(
      read_text([](wchar_t* buffer, DWORD size) { return GetTempPathW(size, buffer); })));
}

Path own_executable() {
  return Path(plain_name(read_text(
      [](wchar_t* buffer, DWORD size) { return GetModuleFileNameW(nullptr, buffer, size); })));
}

bool needs_system_libraries() {
  return false;
}

std::vector<Path> own_libraries() {
  const Handle modules(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, 0));
  MODULEENTRY32W entry{.dwSize = sizeof entry};
  Attempt("list this program's DLLs").check(Module32FirstW(modules.get(), &entry));
  const Path program = own_executable();
  std::vector<Path> libraries;
  do {
    const Path file(plain_name(&entry.szExePath[0]));
    if (file.parent() == program.parent() && file != program) {
      libraries.push_back(file);
    }
  } while (Module32NextW(modules.get(), &entry) != 0);
  return libraries;
}

int64_t own_pid() {
  return GetCurrentProcessId();
}

// The older calls tell an emulated program that it runs on x86-64.
std::string machine_architecture() {
  USHORT emulated = 0;
  USHORT native = 0;
  IsWow64Process2(GetCurrentProcess(), &emulated, &native);
  return native == IMAGE_FILE_MACHINE_ARM64 ? "aarch64" : "x86_64";
}

std::optional<Path> system_ca_file() {
  return std::nullopt;
}

std::string system_authorities() {
  HCERTSTORE store = CertOpenSystemStoreW(0, L"ROOT");
  Attempt("open the certificate store").check(store != nullptr);
  const std::shared_ptr<void> owner(store, [](HCERTSTORE open) { CertCloseStore(open, 0); });
  std::string bundle;
  for (const CERT_CONTEXT* each = CertEnumCertificatesInStore(store, nullptr); each != nullptr;
       each = CertEnumCertificatesInStore(store, each)) {
    bundle += allows_use(*each, szOID_PKIX_KP_SERVER_AUTH) ? pem_of(*each) : "";
  }
  return bundle;
}

bool tls_checks_by_itself() {
  return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") == nullptr;
}

// The C runtime that mingw-w64 links has no UTF-8 locale, so bytes lose what is not Latin-1.
std::optional<std::string> name_from_libraries(const char* /*bytes*/, const wchar_t* wide) {
  return wide != nullptr ? std::optional(to_utf8(wide)) : std::nullopt;
}

// The program's manifest makes UTF-8 the encoding of the calls that take bytes.
std::string name_for_libraries(const Path& path) {
  return path.str().size() < MAX_PATH ? path.str() : to_utf8(long_name(path));
}

void stream_input(const std::string& name, const DataSink& sink) {
  const Attempt attempt = attempt_to_read(name);
  Handle file;
  if (name != "-") {
    file =
        Handle(CreateFileW(long_name(working_folder() / name).c_str(), GENERIC_READ,
                           FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
    attempt.check(file.is_open());
  }
  read_up_to(file.is_open() ? file.get() : GetStdHandle(STD_INPUT_HANDLE), SIZE_MAX, sink, attempt);
}

bool is_device_denied(const Path& /*node*/) {
  return false;
}

void try_device(const Path& node) {
  Attempt("open", node).fail("Windows has no device nodes");
}

namespace {

std::atomic<bool> g_interrupted{false};

// Runs in a thread of its own. When the window closes, the process ends as soon as this returns,
// so it uses up the few seconds that Windows gives.
BOOL WINAPI note_interrupt(DWORD event) {
  g_interrupted = true;
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
    Sleep(INFINITE);
  }
  return TRUE;
}

}  // namespace

void catch_interrupts() {
  SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool interrupted() {
  return g_interrupted;
}

// A bare name is searched for as programs usually do, with the PATH last. What a DLL that is named
// by its path needs is first looked for beside it.
Library::Library(const std::string& name)
    : m_handle(LoadLibraryExW(to_wide(replace_all(name, "/", "\\")).c_str(), nullptr,
                              Path::is_absolute(name) ? LOAD_WITH_ALTERED_SEARCH_PATH : 0)) {
  if (m_handle == nullptr) {
    const int code = last_error();
    Attempt("load " + name).fail(code);
  }
}

std::string Library::path() const {
  return plain_name(read_text([this](wchar_t* buffer, DWORD size) {
    return GetModuleFileNameW(static_cast<HMODULE>(m_handle), buffer, size);
  }));
}

void* Library::find(const char* symbol) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(m_handle), symbol));
}

}  // namespace provision::host

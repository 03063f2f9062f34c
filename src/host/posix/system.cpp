#include "host/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "host/attempt.hpp"
#include "host/platform.hpp"
#include "host/posix/descriptor.hpp"
#include "host/posix/planted.hpp"
#include "host/posix/walk.hpp"
#include "host/process.hpp"
#include "host/windows_settings.hpp"
#include "util/error.hpp"

namespace provision::host {
namespace {

// Returns false if an interrupt came first.
bool wait_for_input(const Descriptor& terminal) {
  constexpr int k_pause_ms = 100;
  pollfd watched{terminal.get(), POLLIN, 0};
  while (!interrupted()) {
    const int ready = poll(&watched, 1, k_pause_ms);
    if (ready > 0 || (ready < 0 && errno != EINTR)) {
      return true;
    }
  }
  return false;
}

Descriptor open_terminal() {
  return Descriptor(open("/dev/tty", O_RDWR | O_CLOEXEC));
}

// Whoever started this program may have left its streams non-blocking.
bool write_whole(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file, text.data(), text.size()));
    pollfd watched{file, POLLOUT, 0};
    if (count < 0 && (errno != EAGAIN || TEMP_FAILURE_RETRY(poll(&watched, 1, -1)) < 0)) {
      return false;
    }
    text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

// Root walks down to the file, so that no other user's link is followed. Only the kernel can follow
// the links that stand for open files.
Descriptor open_input(const std::string& name, const Attempt& attempt) {
  constexpr int k_flags = O_RDONLY | O_NOCTTY | O_CLOEXEC;
  if (geteuid() != 0 || name.starts_with("/dev/fd/") || name.starts_with("/proc/") ||
      name == "/dev/stdin") {
    return Descriptor(open(name.c_str(), k_flags));
  }
  const Place place =
      walk(Descriptor(open("/", O_PATH | O_DIRECTORY | O_CLOEXEC)),
           name.starts_with('/') ? Path(name) : working_folder() / name, Last::follow);
  if (place.obstacle != 0) {
    attempt.fail(place.obstacle);
  }
  Descriptor file(openat(place.folder.get(), place.name.c_str(), k_flags | O_NOFOLLOW));
  attempt.check(file.get());
  const FileStatus status = status_of(file, attempt);
  if ((status.st_mode & S_IROTH) == 0 && is_planted_file(status, place.folder)) {
    refuse_planted_file(attempt);
  }
  return file;
}

}  // namespace

Strings start_up(int count, char** arguments) {
  return {arguments + 1, arguments + count};
}

bool is_windows() {
  return false;
}

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

void set_environment_variable(const std::string& name, const std::string& value) {
  Attempt("set the variable " + name).check(setenv(name.c_str(), value.c_str(), 1));
}

Path working_folder() {
  const Attempt attempt("find the working folder");
  const std::unique_ptr<char, void (*)(void*)> path(getcwd(nullptr, 0), std::free);
  if (!path) {
    attempt.fail(errno);
  }
  return Path(path.get());
}

Path temporary_folder() {
  const auto folder = environment_variable("TMPDIR");
  return Path(folder && folder->starts_with('/') ? *folder : "/tmp");
}

Path own_executable() {
  const Attempt attempt("find this program through /proc/self/exe");
  const auto target = read_link(Descriptor(), "/proc/self/exe");
  if (!target) {
    attempt.fail(errno);
  }
  return Path(*target);
}

std::vector<Path> own_libraries() {
  return {};
}

bool needs_system_libraries() {
  // A release has libcurl inside, and exports none of it.
  return dlsym(RTLD_DEFAULT, "curl_version") != nullptr;
}

int64_t own_pid() {
  return getpid();
}

std::string machine_architecture() {
  utsname names{};
  return uname(&names) == 0 ? names.machine : "";
}

std::optional<Path> system_ca_file() {
  // These are the bundles of Debian's family, Red Hat's, SUSE's and Alpine's.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(file, R_OK) == 0) {
      return Path(file);
    }
  }
  return std::nullopt;
}

std::string system_authorities() {
  const auto file = system_ca_file();
  return file ? Files().read(*file).value_or("") : "";
}

bool tls_checks_by_itself() {
  return true;
}

std::optional<std::string> name_from_libraries(const char* bytes, const wchar_t* /*wide*/) {
  return bytes != nullptr ? std::optional<std::string>(bytes) : std::nullopt;
}

std::string name_for_libraries(const Path& path) {
  return path.str();
}

void stream_input(const std::string& name, const ByteSink& sink) {
  const Attempt attempt = attempt_to_read(name);
  const Descriptor file =
      name == "-" ? Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_input(name, attempt);
  attempt.check(file.get());
  read_up_to(file.get(), SIZE_MAX, sink, attempt);
}

bool write_output(Stream stream, std::string_view text) {
  return write_whole(stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO, text);
}

bool is_input_a_terminal() {
  return isatty(STDIN_FILENO) == 1;
}

bool has_terminal() {
  return open_terminal().is_open();
}

void write_terminal(std::string_view text) {
  write_whole(open_terminal().get(), text);
}

bool is_terminal(Stream stream) {
  return isatty(stream == Stream::out ? STDOUT_FILENO : STDERR_FILENO) == 1;
}

size_t terminal_columns() {
  constexpr size_t k_usual_columns = 80;
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : k_usual_columns;
}

std::optional<std::string> read_terminal_line() {
  const Descriptor terminal = open_terminal();
  std::string line;
  // A byte at a time leaves what was typed ahead for the next reader.
  for (char c = '\0'; terminal.is_open() && wait_for_input(terminal) &&
                      TEMP_FAILURE_RETRY(read(terminal.get(), &c, 1)) == 1;) {
    if (c == '\n') {
      return line;
    }
    line += c;
  }
  return std::nullopt;
}

Signature read_signature(const Path& /*file*/, bool /*may_use_network*/) {
  return {.fault = "has a signature that only Windows can check"};
}

std::shared_ptr<const RegistryView> open_registry() {
  return std::make_shared<RegistryView>();
}

std::optional<uint32_t> read_registry_number(const RegistryKey& /*key*/,
                                             const std::string& /*name*/) {
  return std::nullopt;
}

void write_registry(const RegistryKey& /*key*/, const std::string& name,
                    const std::optional<RegistryValue>& /*value*/) {
  throw Error("cannot write " + name + ": only Windows has a registry");
}

bool broadcast_environment_change() {
  return false;
}

Library::Library(const std::string& name) : m_handle(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (m_handle == nullptr) {
    const char* said = dlerror();
    std::string_view reason = said != nullptr ? said : "the loader gave no reason";
    if (const std::string repeated = name + ": "; reason.starts_with(repeated)) {
      reason.remove_prefix(repeated.size());
    }
    throw Error(Problem{
        .message = "cannot load " + name + ": " + std::string(reason),
        .kind = reason.starts_with("cannot open") ? ProblemKind::no_library : ProblemKind::other,
        .about = name});
  }
}

std::string Library::path() const {
  const link_map* entry = nullptr;
  return dlinfo(m_handle, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "";
}

void* Library::find(const char* symbol) const {
  return dlsym(m_handle, symbol);
}

namespace {

using SignalAction = struct sigaction;

std::atomic<bool> g_interrupted{false};
static_assert(std::atomic<bool>::is_always_lock_free, "a signal handler sets it");

void note_interrupt(int /*signal*/) {
  g_interrupted = true;
}

}  // namespace

void catch_interrupts() {
  SignalAction action{};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  SignalAction ignore{};
  ignore.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &ignore, nullptr);
  // Under nohup, a lost connection is meant to change nothing.
  SignalAction hang_up{};
  if (sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);
  }
}

bool interrupted() {
  return g_interrupted;
}

bool is_device_denied(const Path& node) {
  return access(node.str().c_str(), R_OK | W_OK) != 0 && (errno == EPERM || errno == EACCES);
}

void try_device(const Path& node) {
  const Attempt attempt("open", node);
  const Descriptor device(open(node.str().c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  attempt.check(device.get());
}

}  // namespace provision::host

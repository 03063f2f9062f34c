#include "host/posix/child.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "host/posix/program.hpp"
#include "util/assignments.hpp"
#include "util/redact.hpp"

namespace provision::host {
namespace {

using SignalAction = struct sigaction;

constexpr int k_first_free_descriptor = 3;
constexpr int k_exit_not_started = 127;
constexpr int k_exit_after_signal = 128;

// The child reports this if it cannot start the program.
struct Failure {
  size_t preparation = 0;  // An index past the last preparation stands for the exec.
  int code = 0;
};

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

// If this process was started without a standard stream, a new descriptor gets that number, and
// the child's dup2() would replace it.
Descriptor clear_of_streams(Descriptor file, const Attempt& attempt) {
  if (file.is_open() && file.get() < k_first_free_descriptor) {
    file = Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, k_first_free_descriptor));
  }
  attempt.check(file.get());
  return file;
}

Pipe make_pipe(const Attempt& attempt) {
  std::array<int, 2> ends{};
  attempt.check(pipe2(ends.data(), O_CLOEXEC));
  Pipe made{Descriptor(ends[0]), Descriptor(ends[1])};
  made.writer = clear_of_streams(std::move(made.writer), attempt);
  return made;
}

bool reset_signals() {
  SignalAction action{};
  action.sa_handler = SIG_DFL;
  for (int signal = 1; signal < NSIG; ++signal) {
    sigaction(signal, &action, nullptr);
  }
  sigset_t none;
  sigemptyset(&none);
  return sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
}

// Libraries, and whoever started this process, leave descriptors open.
void close_others_on_exec(long limit) {
#ifdef SYS_close_range
  constexpr unsigned k_close_on_exec = 4;  // This is CLOSE_RANGE_CLOEXEC, of Linux 5.11.
  if (syscall(SYS_close_range, k_first_free_descriptor, ~0U, k_close_on_exec) == 0) {
    return;
  }
#endif
  for (int file = k_first_free_descriptor; file < limit; ++file) {
    fcntl(file, F_SETFD, FD_CLOEXEC);
  }
}

Preparation detach(int input, int out, int err) {
  // A container's limit can be a billion.
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 16384L);
  return {"set up a new process", [=] {
            close_others_on_exec(limit);
            if (geteuid() == 0) {
              umask(S_IWGRP | S_IWOTH);  // What root installs is for every user to read.
            }
            return setsid() >= 0 && reset_signals() && dup2(input, STDIN_FILENO) >= 0 &&
                   dup2(out, STDOUT_FILENO) >= 0 && dup2(err, STDERR_FILENO) >= 0;
          }};
}

Preparation become(const User& user) {
  if (geteuid() != 0) {
    Attempt("run a program as the user " + user.name)
        .fail("only root can", "run this as that user or as root");
  }
  // Only the owner of a pipe can open it again as /dev/stdout.
  return {"become the user " + user.name, [user] {
            return fchown(STDOUT_FILENO, user.uid, user.gid) == 0 &&
                   fchown(STDERR_FILENO, user.uid, user.gid) == 0 &&
                   setgroups(user.groups.size(), user.groups.data()) == 0 &&
                   setgid(user.gid) == 0 && setuid(user.uid) == 0;
          }};
}

Preparations preparations_for(const Launch& launch, Preparation first) {
  Preparations steps{std::move(first)};
  if (launch.confinement) {
    append(steps, confinement_preparations(*launch.confinement));
  }
  if (changes_user(launch)) {
    steps.push_back(become(*launch.user));
  }
  const Path folder = launch.command.directory.value_or(Path());
  steps.push_back(
      {"enter the folder " + folder.str(), [folder] { return chdir(folder.str().c_str()) == 0; }});
  if (launch.may_be_stopped) {
    // If this process is killed, the program must not work on beside the next run. A change of
    // user would undo this, so it comes last.
    steps.push_back(
        {"tie a new process to this one", [] { return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; }});
  }
  return steps;
}

[[noreturn]] void be_the_child(const Preparations& steps, const Program& program, int report) {
  Failure failure;
  while (failure.preparation < steps.size() && steps[failure.preparation].call()) {
    ++failure.preparation;
  }
  failure.code = failure.preparation < steps.size() ? errno : program.execute();
  _exit(write(report, &failure, sizeof failure) < 0 ? EXIT_FAILURE : k_exit_not_started);
}

pid_t fork_child(const Preparations& steps, const Program& program, int report) {
  // An inherited SIG_IGN would make the kernel throw exit codes away.
  SignalAction on_exit{};
  if (sigaction(SIGCHLD, nullptr, &on_exit) == 0 && on_exit.sa_handler == SIG_IGN) {
    on_exit.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &on_exit, nullptr);
  }
  // None of this process's handlers may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork();
  if (pid == 0) {
    be_the_child(steps, program, report);
  }
  const int code = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) {
    program.attempt().fail(code);
  }
  return pid;
}

}  // namespace

Child::Child(const Launch& launch) : m_may_be_stopped(launch.may_be_stopped) {
  const Program program(launch);
  const Attempt& attempt = program.attempt();
  const Descriptor input =
      clear_of_streams(Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)), attempt);
  Pipe out = make_pipe(attempt);
  Pipe err = make_pipe(attempt);
  Pipe report = make_pipe(attempt);
  const Preparations steps =
      preparations_for(launch, detach(input.get(), out.writer.get(), err.writer.get()));

  m_pid = fork_child(steps, program, report.writer.get());
  report.writer.close();
  Failure failure;
  if (TEMP_FAILURE_RETRY(read(report.reader.get(), &failure, sizeof failure)) > 0) {
    wait();
    if (failure.preparation < steps.size()) {
      Attempt(steps[failure.preparation].what).fail(failure.code);
    }
    program.fail(failure.code);
  }
  m_out = std::move(out.reader);
  m_err = std::move(err.reader);
}

Child::~Child() {
  if (m_pid > 0) {
    if (m_may_be_stopped) {
      signal_group(SIGKILL);
    }
    wait();
  }
}

bool Child::has_ended() const {
  siginfo_t status{};
  const int result = waitid(P_PID, static_cast<id_t>(m_pid), &status, WEXITED | WNOHANG | WNOWAIT);
  return result < 0 || status.si_pid != 0;
}

void Child::signal_group(int signal) const {
  if (m_pid > 0) {
    kill(-m_pid, signal);
  }
}

int Child::wait() {
  int status = 0;
  const pid_t pid = std::exchange(m_pid, -1);
  if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
    return EXIT_FAILURE;  // An exit code that was lost is no success.
  }
  return WIFSIGNALED(status) ? k_exit_after_signal + WTERMSIG(status) : WEXITSTATUS(status);
}

namespace {

// A password such as "ubuntu" is in PATH by chance.
bool holds_secret_variable(const std::string& value) {
  return value.starts_with('/') ? hide_secrets(value) == "***" : holds_kept_secret(value);
}

bool holds_credential(const std::string& value) {
  return replace_credentials(value, [](std::string_view) { return ""; }) != value ||
         hide_assigned_secret(value) == "***";
}

}  // namespace

void withhold_secrets(Variables& variables, const User& user) {
  const auto caller = variables.find("SUDO_UID");
  const bool is_caller = caller != variables.end() && caller->second == std::to_string(user.uid);
  if (!is_caller) {
    // A proxy or an index stays, so that programs do not turn to a public one.
    for (auto& variable : variables) {
      Strings words = split(variable.second, ' ');
      std::ranges::transform(words, words.begin(), [](const std::string& word) {
        return holds_credential(word) ? without_credentials(word) : word;
      });
      variable.second = join(words, " ");
    }
  }
  std::erase_if(variables, [&](const auto& variable) {
    return holds_secret_variable(variable.second) ||
           (!is_caller && (names_secret(variable.first) || holds_credential(variable.second)));
  });
}

}  // namespace provision::host

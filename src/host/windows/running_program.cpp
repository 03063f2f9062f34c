#include <array>
#include <vector>

#include "host/platform.hpp"
#include "host/transcript.hpp"
#include "host/windows/program.hpp"

namespace provision::host {
namespace {

constexpr DWORD k_pipe_size = 1U << 20U;
constexpr DWORD k_poll_ms = 5;
constexpr UINT k_exit_when_killed = 128 + 9;

struct Pipe {
  Handle reader;
  Handle writer;
};

Pipe make_pipe(const Attempt& attempt) {
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  attempt.check(CreatePipe(&reader, &writer, nullptr, k_pipe_size));
  return {Handle(reader), Handle(writer)};
}

// Returns false if there was nothing. Closes a pipe that has no writer left.
bool read_waiting(Handle& pipe, Transcript& transcript) {
  DWORD waiting = 0;
  if (pipe.is_open() && PeekNamedPipe(pipe.get(), nullptr, 0, nullptr, &waiting, nullptr) == 0) {
    pipe.close();
  }
  const auto keep = [&](std::string_view data) { transcript.add(data); };
  read_up_to(pipe.get(), waiting, keep, Attempt("read a program's output"));
  return waiting > 0;
}

// The program inherits these three handles and no others. Its console is its own and is hidden, so
// Ctrl-C does not reach it.
PROCESS_INFORMATION create_suspended(Program& program, std::array<HANDLE, 3> streams) {
  const Attempt& attempt = program.attempt;
  for (HANDLE stream : streams) {
    attempt.check(SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
  }
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> storage(size);
  auto* list = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  attempt.check(InitializeProcThreadAttributeList(list, 1, 0, &size));
  const std::shared_ptr<void> owner(list, DeleteProcThreadAttributeList);
  attempt.check(UpdateProcThreadAttribute(list, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                          static_cast<void*>(streams.data()), sizeof streams,
                                          nullptr, nullptr));
  STARTUPINFOEXW start{.StartupInfo = {.cb = sizeof start,
                                       .dwFlags = STARTF_USESTDHANDLES,
                                       .hStdInput = streams[0],
                                       .hStdOutput = streams[1],
                                       .hStdError = streams[2]},
                       .lpAttributeList = list};
  PROCESS_INFORMATION created{};
  attempt.check(CreateProcessW(
      program.file.c_str(), program.command_line.data(), nullptr, nullptr, TRUE,
      CREATE_SUSPENDED | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT |
          EXTENDED_STARTUPINFO_PRESENT,
      program.environment.data(), program.folder.c_str(), &start.StartupInfo, &created));
  return created;
}

// A job object holds the program and all that it starts.
class Job final : public RunningProgram {
 public:
  explicit Job(const Launch& launch) : m_may_be_stopped(launch.may_be_stopped) {
    Program program(launch);
    const Attempt& attempt = program.attempt;
    m_job = Handle(CreateJobObjectW(nullptr, nullptr));
    // If this process is killed, the program must not work on beside the next run.
    attempt.check(m_job.is_open() && tie_to_this_process(m_may_be_stopped));
    const Handle nothing(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                     nullptr, OPEN_EXISTING, 0, nullptr));
    Pipe out = make_pipe(attempt);
    Pipe err = make_pipe(attempt);
    const auto created =
        create_suspended(program, {nothing.get(), out.writer.get(), err.writer.get()});
    m_process = Handle(created.hProcess);
    const Handle thread(created.hThread);
    if (AssignProcessToJobObject(m_job.get(), m_process.get()) == 0) {
      const int code = last_error();
      TerminateProcess(m_process.get(), k_exit_when_killed);
      attempt.fail(code);
    }
    ResumeThread(thread.get());
    m_out = std::move(out.reader);
    m_err = std::move(err.reader);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  ~Job() override {
    m_out.close();
    m_err.close();
    if (m_may_be_stopped && !has_ended()) {
      kill();
    }
    wait();
  }

  [[nodiscard]] bool has_ended() const override {
    return WaitForSingleObject(m_process.get(), 0) != WAIT_TIMEOUT;
  }
  [[nodiscard]] bool pipes_are_open() const override { return m_out.is_open() || m_err.is_open(); }

  // An anonymous pipe cannot be waited for.
  void read_for(std::chrono::milliseconds time, Transcript& out, Transcript& err) override {
    const auto end = std::chrono::steady_clock::now() + time;
    while (true) {
      const bool got_out = read_waiting(m_out, out);
      const bool got_err = read_waiting(m_err, err);
      if (got_out || got_err || std::chrono::steady_clock::now() >= end ||
          (!pipes_are_open() && has_ended())) {
        return;
      }
      Sleep(k_poll_ms);
    }
  }

  // Windows has no polite way to stop a program without a window.
  void ask_to_stop() override { kill(); }
  void kill() override { TerminateJobObject(m_job.get(), k_exit_when_killed); }

  int wait() override {
    DWORD code = EXIT_FAILURE;
    WaitForSingleObject(m_process.get(), INFINITE);
    GetExitCodeProcess(m_process.get(), &code);
    tie_to_this_process(false);  // What it left running is meant to stay.
    return static_cast<int>(code);
  }

 private:
  bool tie_to_this_process(bool tied) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_BREAKAWAY_OK | (tied ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0);
    return SetInformationJobObject(m_job.get(), JobObjectExtendedLimitInformation, &limits,
                                   sizeof limits) != 0;
  }

  bool m_may_be_stopped;
  Handle m_job;
  Handle m_process;
  Handle m_out;
  Handle m_err;
};

}  // namespace

std::unique_ptr<RunningProgram> start_program(const Launch& launch) {
  return std::make_unique<Job>(launch);
}

}  // namespace provision::host

#pragma once

#include <map>
#include <memory>

#include "host/attempt.hpp"
#include "host/process.hpp"

// The shared code of this folder and that of posix/ and windows/ call each other through these.
namespace provision::host {

using Variables = std::map<std::string, std::string>;

// Windows ignores case, so there a name is kept in capitals.
std::string variable_key(const std::string& name);
// Returns the character between the folders of PATH.
char list_separator();
Strings folders_in(const std::string& list);
Variables own_variables();
// Reads entries such as "A=b".
Variables read_variables(const Strings& entries);
// Returns entries such as "A=b". Refuses a name or a value that cannot be passed on.
Strings entries_of(const Variables& variables, const Attempt& attempt);

Attempt attempt_to_read(const std::string& name);
// Throws an Error if the command names no program, or an argument cannot be passed on.
Attempt attempt_to_start(const Launch& launch);

class Transcript;

// This is a started program, with all that it starts. When this is destroyed, a program that still
// runs is killed if it may be stopped, and otherwise waited for.
class RunningProgram {
 public:
  virtual ~RunningProgram() = default;

  [[nodiscard]] virtual bool has_ended() const = 0;
  [[nodiscard]] virtual bool pipes_are_open() const = 0;
  // Waits up to `time` for output, and takes only what is there then, so an endless writer cannot
  // hold it.
  virtual void read_for(std::chrono::milliseconds time, Transcript& out, Transcript& err) = 0;
  // Returns the bytes that they have written to disk so far, as far as the system tells.
  [[nodiscard]] virtual uint64_t bytes_written() const { return 0; }
  virtual void ask_to_stop() = 0;
  virtual void kill() = 0;
  virtual int wait() = 0;  // It returns the exit code.
  // Gives up on a program that has been killed and does not end. Nothing waits for it afterwards.
  virtual void abandon() {}
};

// Throws an Error if the program cannot be started.
std::unique_ptr<RunningProgram> start_program(const Launch& launch);

}  // namespace provision::host

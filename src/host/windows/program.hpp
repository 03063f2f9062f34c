#pragma once

#include "host/process.hpp"
#include "host/windows/win32.hpp"

namespace provision::host {

// CreateProcess needs these to start a command.
struct Program {
  // Finds it on the PATH that it will get, and never in the working folder.
  explicit Program(const Launch& launch);

  Attempt attempt;
  std::wstring file;
  std::wstring command_line;
  std::wstring environment;
  std::wstring folder;
};

}  // namespace provision::host

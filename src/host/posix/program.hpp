#pragma once

#include <vector>

#include "host/posix/descriptor.hpp"
#include "host/process.hpp"

namespace provision::host {

bool changes_user(const Launch& launch);

// This lays out a launch's arguments, environment and candidate files before the fork.
class Program {
 public:
  explicit Program(const Launch& launch);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  // The child calls this. It returns only on failure, with a code for fail().
  [[nodiscard]] int execute() const;
  [[noreturn]] void fail(int code) const;
  [[nodiscard]] const Attempt& attempt() const { return m_attempt; }

 private:
  Attempt m_attempt;
  std::string m_search_path;  // It is empty if the name has a slash.
  Strings m_candidates;
  Strings m_arguments;
  Strings m_environment;
  std::vector<char*> m_argument_pointers;
  std::vector<char*> m_environment_pointers;
};

}  // namespace provision::host

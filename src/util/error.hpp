#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

namespace provision {

struct SourceFile {
  std::string name;
  std::string text;
};

// A position is a place in a file. Lines and columns count from 1. With no file, it is unknown.
struct Position {
  std::shared_ptr<const SourceFile> file;
  int line = 0;
  int column = 0;

  [[nodiscard]] std::string line_text() const;
  // `column` counts bytes; editors count characters.
  [[nodiscard]] int character_column() const;
  [[nodiscard]] std::string str() const;  // An example is "recipe.yaml:3:7".
};

// Code tells problems apart by their kind, and never by their text.
enum class ProblemKind {
  other,
  system_call,  // `system_code` says how it failed.
  download,     // `about` is the address.
  not_offered,  // `about` is a package that no repository has in the wanted version.
  bad_archive,  // An archive is damaged, or in no known format.
  no_library,   // `about` is a shared library that the loader found no file for.
  lookalike,    // The message itself names a character that passes for a plain one.
  not_by_name,  // A requirement gives a file or an address, where a project's name must be.
};

// A problem describes what went wrong, as data. The command line renders it.
struct Problem {
  std::string message;
  std::string hint;  // The hint says what to do about it.
  Position position;
  std::vector<std::string> details;  // Each is a line of evidence, such as a program's last output.
  ProblemKind kind = ProblemKind::other;
  std::string about;
  int system_code = 0;  // This is an errno, or on Windows a system error code.
};

// A failure is an error or an interrupt. Catch it only to clean up or to report.
class Failure : public std::exception {
 public:
  explicit Failure(std::string message, std::string hint = {}, Position position = {});
  explicit Failure(Problem problem);
  explicit Failure(std::vector<Problem> problems);

  [[nodiscard]] const char* what() const noexcept override;
  [[nodiscard]] const std::vector<Problem>& problems() const { return m_problems; }
  // Gives a place to each problem that has none.
  void locate(const Position& position);

 private:
  std::vector<Problem> m_problems;
};

// The work cannot be done. A caller may catch this and try another way.
class Error : public Failure {
 public:
  using Failure::Failure;
};

// The user wants the run to stop. It is no Error, so that no caller tries another way.
class Interrupted : public Failure {
 public:
  using Failure::Failure;
};

// Runs `work`, and returns whether it threw no Error.
template <typename Work>
[[nodiscard]] bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// Runs `work`, which the caller can do without. An interrupt still gets through.
template <typename Work>
void best_effort(const Work& work) {
  static_cast<void>(succeeds(work));
}

// Gathers problems so that they are reported together.
class Problems {
 public:
  void add(std::string message, std::string hint, Position position);
  void add(Error error, const Position& fallback = {});

  // Runs `work`, and keeps what it throws.
  template <typename Work>
  void attempt(const Position& position, Work&& work) {
    try {
      work();
    } catch (const Error& error) {
      add(error, position);
    }
  }

  [[nodiscard]] size_t size() const { return m_problems.size(); }
  void throw_if_any() const;

 private:
  std::vector<Problem> m_problems;
};

}  // namespace provision

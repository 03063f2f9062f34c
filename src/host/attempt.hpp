#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "util/error.hpp"
#include "util/path.hpp"

namespace provision::host {

inline constexpr const char* k_free_some_space = "free some space, then run the same command again";

// An attempt names what is tried, for errors such as "cannot write /etc/x: Permission denied".
class Attempt {
 public:
  explicit Attempt(std::string what) : m_what(std::move(what)) {}
  Attempt(const std::string& verb, const Path& path) : m_what(verb + " " + path.str()) {}

  // `code` is an errno, or on Windows a system error code.
  [[noreturn]] void fail(int code) const;
  [[noreturn]] void fail(const std::string& cause, std::string hint = {}) const {
    throw Error("cannot " + m_what + ": " + cause, std::move(hint));
  }
  [[noreturn]] void fail(int code, const std::string& cause, std::string hint) const {
    throw Error(Problem{.message = "cannot " + m_what + ": " + cause,
                        .hint = std::move(hint),
                        .kind = ProblemKind::system_call,
                        .system_code = code});
  }
  // Fails with the system's last error if a call's `result` is negative, or on Windows zero.
  void check(int64_t result) const;

 private:
  std::string m_what;
};

}  // namespace provision::host

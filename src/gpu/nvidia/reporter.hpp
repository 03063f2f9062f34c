#pragma once

#include <functional>

#include "util/error.hpp"
#include "verify/report.hpp"

namespace provision::verify {

// A check that passed returns this.
struct Pass {
  std::string detail;
  std::map<std::string, double> figures;
};

// This is thrown when other programs occupy the card.
class Busy : public Error {
 public:
  using Error::Error;
};

// A probe reports to its parent through this.
class Reporter {
 public:
  explicit Reporter(std::function<void(const std::string&)> write) : m_write(std::move(write)) {}

  // Reports `work` as a check, which fails if it throws an Error. Returns whether it passed. Once a
  // call to the driver has failed, or the card is busy, later checks are left out: they would only
  // say the same.
  bool check(const std::string& id, const std::function<Pass()>& work);
  // This must precede each call that may hang or crash.
  void call(std::string_view function);
  void fact(std::string_view name, std::string_view value) const;

 private:
  std::function<void(const std::string&)> m_write;
  std::string m_last_call;
  bool m_stopped = false;
};

// Returns the error's message and its hint.
std::string explain(const Error& error);

}  // namespace provision::verify

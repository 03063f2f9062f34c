#pragma once

#include <functional>

#include "util/error.hpp"
#include "verify/check.hpp"

namespace provision::verify {

// What a check that passed has to tell.
struct Pass {
  std::string detail;
  std::map<std::string, double> figures;
};

// Others occupy the card.
class Busy : public Error {
 public:
  using Error::Error;
};

// A probe's voice.
class Reporter {
 public:
  explicit Reporter(std::function<void(const std::string&)> write) : m_write(std::move(write)) {}

  // Reports `work` as a check, which fails if it throws an Error. Returns whether it passed. Once a
  // call to the driver has failed, or the card is busy, later checks are left out: they would only
  // say the same.
  bool check(const std::string& id, const std::function<Pass()>& work);
  // Comes before each call that may hang or crash.
  void call(std::string_view function);
  void fact(std::string_view name, std::string_view value) const;

 private:
  std::function<void(const std::string&)> m_write;
  std::string m_last_call;
  bool m_stopped = false;
};

// Its message and its hint.
std::string explain(const Error& error);

}  // namespace provision::verify

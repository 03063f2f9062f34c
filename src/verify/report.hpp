#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "host/command.hpp"
#include "verify/check.hpp"

// A probe reports to its parent a line at a time, so that a hang or a crash can be placed. The
// scripts in scripts/ write the same lines.
namespace provision::verify {

std::string begin_line(std::string_view id);
std::string call_line(std::string_view function);
std::string fact_line(std::string_view name, std::string_view value);
std::string check_line(const Check& check);
std::string end_line();

struct Report {
  std::vector<Check> checks;
  std::map<std::string, Strings> facts;

  // Returns the last value that was given, or empty text.
  [[nodiscard]] std::string fact(const std::string& name) const;
  // Returns whether a check failed, or found its card busy.
  [[nodiscard]] bool met_trouble() const;
};

// A probe that did not end cleanly fails the check that it had begun, or else one named `id`.
Report read_report(const std::string& id, const CommandResult& result,
                   std::chrono::seconds time_limit);

}  // namespace provision::verify

#pragma once

#include <functional>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision::fetch {

// The messages, hints and details of the Error that `work` throws. Empty if it throws none.
inline std::string problems_of(const std::function<void()>& work) {
  Strings lines;
  try {
    work();
  } catch (const Error& error) {
    for (const auto& problem : error.problems()) {
      append(lines, {problem.message, problem.hint});
      append(lines, problem.details);
    }
  }
  return join(lines, "\n");
}

}  // namespace provision::fetch

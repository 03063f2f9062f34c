#pragma once

#include <string>

namespace provision {

enum class CheckStatus { pass, fail, skipped, deferred };

// One result of verification.
struct Check {
  std::string id;
  CheckStatus status = CheckStatus::skipped;
  std::string detail;
};

}  // namespace provision

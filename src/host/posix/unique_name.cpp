#include "host/posix/unique_name.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <random>

namespace provision::host {

std::string make_with_unique_name(std::string_view prefix,
                                  const std::function<int(const std::string&)>& make,
                                  const Attempt& attempt) {
  constexpr int k_tries = 100;
  thread_local std::random_device random;
  for (int tries = 0; tries < k_tries; ++tries) {
    std::string name = fmt::format("{}{:08x}", prefix, random());
    if (make(name) >= 0) {
      return name;
    }
    if (errno != EEXIST) {
      attempt.fail(errno);
    }
  }
  attempt.fail("no unused name was found");
}

}  // namespace provision::host

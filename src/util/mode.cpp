#include "util/mode.hpp"

#include <fmt/core.h>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {

Mode Mode::parse(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with("0o") ? 2 : 0);
  const auto bits = parse_number(digits, 8);
  if (!bits || digits.size() < 3 || *bits > 07777) {
    throw Error(fmt::format("'{}' is not a file mode", text),
                "give three or four octal digits, such as 0644");
  }
  return {static_cast<uint32_t>(*bits)};
}

std::string Mode::str() const {
  return fmt::format("{:04o}", bits);
}

}  // namespace provision

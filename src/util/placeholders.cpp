#include "util/placeholders.hpp"

namespace provision {

std::string fill_placeholders(std::string_view text, const Placeholders& values, char open,
                              char close) {
  std::string filled;
  for (size_t end = 0; (end = text.find(close)) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    const size_t start = text.rfind(open, end);
    const auto value = start == std::string_view::npos
                           ? values.end()
                           : values.find(std::string(text.substr(start + 1, end - start - 1)));
    if (value == values.end()) {
      filled.append(text.substr(0, end + 1));
    } else {
      filled.append(text.substr(0, start)).append(value->second);
    }
  }
  return filled.append(text);
}

}  // namespace provision

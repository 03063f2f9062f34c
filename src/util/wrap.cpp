#include "util/wrap.hpp"

namespace provision {

Strings wrap(std::string text, size_t hang, size_t width) {
  constexpr size_t k_least_room = 20;
  const size_t indent = text.find_first_not_of(' ');
  if (text.size() < width || indent == std::string::npos) {
    return {text};
  }
  const bool has_room = hang + k_least_room <= width;
  const std::string margin(has_room ? hang : indent + 4, ' ');
  Strings lines;
  size_t first = has_room ? std::max(indent, hang) : indent;
  while (text.size() >= width) {
    size_t cut = 0;
    bool is_quoted = false;
    for (size_t i = first + 1; i < text.size() && (i < width || cut == 0); ++i) {
      is_quoted = is_quoted != (text[i - 1] == '`');
      cut = text[i] == ' ' && text[i - 1] != ' ' && !is_quoted ? i : cut;
    }
    if (cut == 0) {
      break;
    }
    lines.push_back(text.substr(0, cut));
    text = margin + std::string(trim(text.substr(cut)));
    first = margin.size();
  }
  lines.push_back(text);
  return lines;
}

}  // namespace provision

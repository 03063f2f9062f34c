#include "util/text.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <memory>
#include <numeric>

#include "util/encoding.hpp"

namespace provision {
namespace {

bool is_blank(char letter) {
  return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row.back();
}

// These characters control a terminal, reorder text, break a line or are invisible. The tab is
// allowed, and so are the joiners, which some writing systems need.
bool misleads(char32_t code) {
  static constexpr auto k_ranges =
      std::to_array<std::pair<char32_t, char32_t>>({{0x00, 0x08},
                                                    {0x0a, 0x1f},
                                                    {0x7f, 0x9f},
                                                    {0x61c, 0x61c},
                                                    {0x200b, 0x200b},
                                                    {0x200e, 0x200f},
                                                    {0x2028, 0x202e},
                                                    {0x2060, 0x206f},
                                                    {0xfeff, 0xfeff},
                                                    {0xe0000, 0xe007f}});
  return std::ranges::any_of(
      k_ranges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

// Returns the length of the printable character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
  if (text[0] >= ' ' && text[0] <= '~') {
    return 1;
  }
  const auto first = first_character(text);
  return first && !misleads(first->code) ? first->length : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string without_trailing_slashes(std::string_view address) {
  return std::string(address.substr(0, address.find_last_not_of('/') + 1));
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (size_t at = 0; (at = text.find(separator)) != std::string_view::npos;) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

Strings split_words(std::string_view text) {
  Strings words;
  while (!(text = trim(text)).empty()) {
    words.emplace_back(text.begin(), std::ranges::find_if(text, is_blank));
    text.remove_prefix(words.back().size());
  }
  return words;
}

Strings split_lines(std::string_view text) {
  Strings lines = split(text, '\n');
  if (lines.back().empty()) {
    lines.pop_back();
  }
  for (auto& line : lines) {
    if (line.ends_with('\r')) {
      line.pop_back();
    }
  }
  return lines;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    result.append(&part == parts.data() ? "" : separator).append(part);
  }
  return result;
}

bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           others.find(c) != std::string_view::npos;
  });
}

std::optional<uint64_t> parse_number(std::string_view text, int base) {
  uint64_t number = 0;
  const char* end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, number, base);
  return result.ec == std::errc() && result.ptr == end ? std::optional(number) : std::nullopt;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  size_t p = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  for (size_t t = 0; t < text.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

std::optional<std::string> did_you_mean(std::string_view wrong, const Strings& valid) {
  constexpr size_t k_longest_compared = 256;
  wrong = wrong.substr(0, k_longest_compared);
  const std::string lower = to_lower(wrong);
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(2, wrong.size() / 3) + 1;
  for (const auto& name : valid) {
    const bool abbreviates =
        lower.size() >= 3 && (name.starts_with(lower) || lower.starts_with(name));
    const size_t distance =
        std::min(edit_distance(lower, to_lower(name)), abbreviates ? 2 : SIZE_MAX);
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return std::nullopt;
}

std::string suggest(std::string_view wrong, const Strings& valid) {
  return did_you_mean(wrong, valid)
      .value_or(valid.empty() ? "" : "choose from: " + join(valid, ", "));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length > 0) {
      result.append(text.substr(0, length));
    } else if (text[0] == '\n' || text[0] == '\r') {
      result += text[0] == '\n' ? "\\n" : "\\r";
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1000) {
    return fmt::format("{} B", bytes);
  }
  constexpr std::array k_units{"kB", "MB", "GB", "TB"};
  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 999.95 && unit + 1 < k_units.size(); ++unit) {
    size /= 1000;
  }
  return fmt::format("{:.1f} {}", size, k_units.at(unit));
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string normalize_python_name(std::string_view name) {
  std::string normal;
  for (const char c : to_lower(name)) {
    if (c != '-' && c != '_' && c != '.') {
      normal += c;
    } else if (!normal.ends_with('-')) {
      normal += '-';
    }
  }
  return normal;
}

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

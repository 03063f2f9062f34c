#include "util/ini.hpp"

#include <fmt/core.h>

namespace provision {

std::string IniSection::get(std::string_view key, std::string_view fallback) const {
  const auto found =
      std::ranges::find_if(entries, [&](const auto& entry) { return entry.first == key; });
  return found == entries.end() ? std::string(fallback) : found->second;
}

bool IniSection::flag(std::string_view key, bool fallback) const {
  const std::string value = to_lower(get(key));
  return value.empty() ? fallback : includes(Strings{"1", "yes", "true", "on"}, value);
}

Strings IniSection::list(std::string_view key, std::string_view fallback) const {
  return split_words(replace_all(replace_all(get(key, fallback), "\n", " "), ",", " "));
}

void IniSection::set(const std::string& key, const std::string& value) {
  std::erase_if(entries, [&](const auto& entry) { return entry.first == key; });
  entries.emplace_back(key, value);
}

Ini::Ini(std::string_view text, std::string_view signs) {
  for (const auto& line : split_lines(text)) {
    const std::string_view words = trim(line);
    if (words.empty() || words.starts_with('#') || words.starts_with(';')) {
      continue;
    }
    const bool indented = line.front() != words.front();
    if (indented && !sections.empty() && !sections.back().entries.empty()) {
      sections.back().entries.back().second += fmt::format("\n  {}", words);
    } else if (words.starts_with('[')) {
      sections.push_back({std::string(words.substr(1, words.find(']') - 1))});
    } else if (const size_t sign = words.find_first_of(signs); sign != std::string::npos) {
      (sections.empty() ? section("") : sections.back())
          .set(std::string(trim(words.substr(0, sign))), std::string(trim(words.substr(sign + 1))));
    }
  }
}

IniSection& Ini::section(const std::string& name) {
  const auto found = std::ranges::find(sections, name, &IniSection::name);
  return found == sections.end() ? sections.emplace_back(IniSection{name}) : *found;
}

std::string Ini::str() const {
  std::string text;
  for (const auto& each : sections) {
    text += each.name.empty() && text.empty() ? "" : fmt::format("[{}]\n", each.name);
    for (const auto& [key, value] : each.entries) {
      text += fmt::format("{}={}\n", key, value);
    }
  }
  return text;
}

}  // namespace provision

#pragma once

#include "util/text.hpp"

namespace provision {

struct IniSection {
  std::string name;
  std::vector<std::pair<std::string, std::string>> entries;

  [[nodiscard]] std::string get(std::string_view key, std::string_view fallback = "") const;
  [[nodiscard]] bool flag(std::string_view key, bool fallback) const;
  [[nodiscard]] Strings list(std::string_view key, std::string_view fallback = "") const;
  void set(const std::string& key, const std::string& value);
};

// An Ini is a configuration file of sections and keys, without its comments.
class Ini {
 public:
  // Any one of `signs` parts a key from its value.
  explicit Ini(std::string_view text, std::string_view signs = "=");

  // Adds the section if it is missing.
  IniSection& section(const std::string& name);
  [[nodiscard]] std::string str() const;

  std::vector<IniSection> sections;
};

}  // namespace provision

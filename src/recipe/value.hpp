#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {

// A piece of a recipe that remembers its place. Scalars stay text.
struct Value {
  enum class Type { null, text, list, map };

  Type type = Type::null;
  std::string text;
  std::vector<Value> items;  // Of a list, or of a map in the order written.
  Position position;
  std::string key;  // If this is an item of a map.
  Position key_position;
  bool unresolved = false;  // Holds a variable with no value, so its text cannot be judged.

  static Value of(std::string text);
  static Value list_of(const Strings& texts);
  static Value map_of(const std::vector<std::pair<std::string, Value>>& entries);

  // A key with no value counts as missing.
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  // A null value if the key is missing.
  const Value& operator[](std::string_view name) const;
  // Adds or replaces.
  void set(const std::string& name, Value value);
  void erase(std::string_view name);

  [[nodiscard]] bool is_set() const { return type != Type::null; }
  [[nodiscard]] std::optional<std::string> optional_text() const;
  [[nodiscard]] std::string text_or(std::string_view fallback) const;
  // Unset for anything but the usual spellings of true and false.
  [[nodiscard]] std::optional<bool> flag() const;
  // A list's items; a single value as a list of one; nothing for null.
  [[nodiscard]] std::vector<Value> each() const;
  [[nodiscard]] Strings texts() const;

  // Gives a place to this value, and all in it, that have none.
  void locate(const Position& place);
};

}  // namespace provision

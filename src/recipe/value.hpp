#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {

// A value is a piece of a recipe that remembers its place. Scalars stay text.
struct Value {
  enum class Type { null, text, list, map };

  Type type = Type::null;
  std::string text;
  std::vector<Value> items;  // A list's or a map's items are in the order written.
  Position position;
  std::string key;  // Only an item of a map has a key.
  Position key_position;
  bool unresolved = false;  // The text holds a variable with no value, so it cannot be checked.

  static Value of(std::string text);
  static Value list_of(const Strings& texts);
  static Value map_of(const std::vector<std::pair<std::string, Value>>& entries);

  // A key with no value counts as missing.
  [[nodiscard]] const Value* find(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  // A missing key gives a null value.
  const Value& operator[](std::string_view name) const;
  // Adds the key, or replaces its value.
  void set(const std::string& name, Value value);
  void erase(std::string_view name);

  [[nodiscard]] bool is_set() const { return type != Type::null; }
  [[nodiscard]] std::optional<std::string> optional_text() const;
  [[nodiscard]] std::string text_or(std::string_view fallback) const;
  // The result is unset for anything but the usual spellings of true and false.
  [[nodiscard]] std::optional<bool> flag() const;
  // A list gives its items, a single value gives itself, and null gives nothing.
  [[nodiscard]] std::vector<Value> each() const;
  [[nodiscard]] Strings texts() const;

  // Gives `place` to this value and to those inside it, wherever they have no position.
  void locate(const Position& place);
};

// Returns the first of `rows` whose `key` is `text`, or a null value. It refers into `rows`.
const Value& row_with(const std::vector<Value>& rows, std::string_view key, std::string_view text);

}  // namespace provision

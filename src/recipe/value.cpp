#include "recipe/value.hpp"

namespace provision {

Value Value::of(std::string text) {
  return {.type = Type::text, .text = std::move(text)};
}

Value Value::list_of(const Strings& texts) {
  Value list{.type = Type::list};
  for (const auto& item : texts) {
    list.items.push_back(of(item));
  }
  return list;
}

Value Value::map_of(const std::vector<std::pair<std::string, Value>>& entries) {
  Value map{.type = Type::map};
  for (const auto& [name, value] : entries) {
    if (value.is_set()) {
      map.set(name, value);
    }
  }
  return map;
}

const Value* Value::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return type == Type::map && found != items.end() && found->is_set() ? &*found : nullptr;
}

const Value& Value::operator[](std::string_view name) const {
  static const Value k_null;
  const Value* found = find(name);
  return found != nullptr ? *found : k_null;
}

void Value::set(const std::string& name, Value value) {
  type = Type::map;
  value.key = name;
  const auto found = std::ranges::find(items, name, &Value::key);
  if (found == items.end()) {
    items.push_back(std::move(value));
  } else {
    *found = std::move(value);
  }
}

void Value::erase(std::string_view name) {
  std::erase_if(items, [&](const Value& item) { return item.key == name; });
}

std::optional<std::string> Value::optional_text() const {
  return type == Type::text ? std::optional(text) : std::nullopt;
}

std::string Value::text_or(std::string_view fallback) const {
  return type == Type::text ? text : std::string(fallback);
}

std::optional<bool> Value::flag() const {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes" || word == "y" || word == "on") {
    return true;
  }
  if (word == "false" || word == "no" || word == "n" || word == "off") {
    return false;
  }
  return std::nullopt;
}

std::vector<Value> Value::each() const {
  return type == Type::list || type == Type::null ? items : std::vector<Value>{*this};
}

Strings Value::texts() const {
  Strings result;
  for (const auto& item : each()) {
    result.push_back(item.text);
  }
  return result;
}

void Value::locate(const Position& place) {
  position = position.file ? position : place;
  key_position = key_position.file ? key_position : position;
  for (auto& item : items) {
    item.locate(position);
  }
}

const Value& row_with(const std::vector<Value>& rows, std::string_view key, std::string_view text) {
  static const Value k_none;
  const auto found =
      std::ranges::find_if(rows, [&](const Value& row) { return row[key].text == text; });
  return found == rows.end() ? k_none : *found;
}

}  // namespace provision

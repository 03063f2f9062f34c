#include "recipe/shape.hpp"

#include <fmt/core.h>

namespace provision::recipe {

Parts::Parts(std::vector<Shape> shapes)
    : m_shapes(std::make_shared<const std::vector<Shape>>(std::move(shapes))) {}

const Shape* Parts::begin() const {
  return m_shapes ? m_shapes->data() : nullptr;
}

const Shape* Parts::end() const {
  return begin() + (m_shapes ? m_shapes->size() : 0);
}

void Parts::add(std::vector<Shape> more) {
  more.insert(more.begin(), begin(), end());
  *this = Parts(std::move(more));
}

namespace shapes {

Shape text(Shape::Check check, std::string pattern) {
  return {.check = std::move(check), .pattern = std::move(pattern)};
}

Shape any_text() {
  return {.may_be_empty = true};
}

Shape word(const std::string& what, const std::string& others) {
  return text(
      [=](const std::string& value) {
        if (!is_word(value, others) || !is_word(value.substr(0, 1), "_")) {
          throw Error(
              fmt::format("'{}' cannot be {}", value, what),
              fmt::format("start with a letter or digit, and use only those and \"{}\"", others));
        }
      },
      fmt::format("^[A-Za-z0-9_][A-Za-z0-9{}]*$", replace_all(others, "-", "\\-")));
}

Shape flag() {
  return {.type = Shape::Type::flag};
}

Shape number() {
  return {.type = Shape::Type::number};
}

Shape choice(Strings choices) {
  return {.type = Shape::Type::choice, .choices = std::move(choices)};
}

Shape list(Shape item) {
  return {.type = Shape::Type::list, .parts = Parts({std::move(item)}), .may_be_empty = true};
}

Shape one_or_list(const Shape& item) {
  Shape several = list(item);
  several.may_be_empty = false;
  return either({item, several});
}

Shape arguments() {
  return {.type = Shape::Type::list, .parts = Parts({any_text()})};
}

Shape map(Shape item, const Shape& key) {
  return {.type = Shape::Type::map,
          .parts = Parts({std::move(item)}),
          .check = key.check,
          .pattern = key.pattern};
}

Shape record(std::vector<Shape> keys, std::vector<Rule> rules) {
  return {.type = Shape::Type::record, .parts = Parts(std::move(keys)), .rules = std::move(rules)};
}

Shape either(std::vector<Shape> alternatives) {
  return {.type = Shape::Type::either, .parts = Parts(std::move(alternatives))};
}

Shape key(std::string name, Shape shape, std::string description) {
  shape.name = std::move(name);
  shape.description = std::move(description);
  return shape;
}

Shape required(std::string name, Shape shape, std::string description) {
  shape.required = true;
  return key(std::move(name), std::move(shape), std::move(description));
}

Rule one_of(Strings keys) {
  return {Rule::Type::one_needed, std::move(keys)};
}

Rule if_present_one_of(Strings keys) {
  return {Rule::Type::one_needed, std::move(keys), true};
}

Rule apart(Strings keys) {
  return {Rule::Type::apart, std::move(keys)};
}

Rule needs(std::string name, std::string other, std::string value) {
  return {Rule::Type::goes_with, {std::move(name), std::move(other)}, true, std::move(value)};
}

}  // namespace shapes

namespace {

Value::Type form_of(const Shape& shape) {
  switch (shape.type) {
    case Shape::Type::list:
      return Value::Type::list;
    case Shape::Type::map:
    case Shape::Type::record:
      return Value::Type::map;
    default:
      return Value::Type::text;
  }
}

std::string describe(Value::Type form) {
  switch (form) {
    case Value::Type::list:
      return "a list";
    case Value::Type::map:
      return "a map";
    case Value::Type::text:
      return "a single value";
    default:
      return "nothing";
  }
}

Strings key_names(const Shape& record) {
  Strings names;
  for (const auto& part : record.parts) {
    names.push_back(part.name);
  }
  return names;
}

std::string form_hint(const Value& value, const Shape& shape) {
  if (shape.type == Shape::Type::record) {
    return (shape.single_key ? "write one of these, with a colon and its keys: "
                             : "its keys are ") +
           join(key_names(shape), ", ");
  }
  if (shape.type == Shape::Type::list) {
    return "write [first, second], or each item on a line that starts with '- '";
  }
  if (shape.type == Shape::Type::map) {
    return "write {name: value}";
  }
  return value.is_set() ? "put text that holds ': ' or starts with a bracket in quotes"
                        : "give it a value; text that starts with # needs quotes";
}

void check_text(const Value& value, const Shape& shape, const std::string& what) {
  if (shape.type == Shape::Type::flag && !value.flag()) {
    throw Error(fmt::format("{} must be true or false, not '{}'", what, value.text),
                suggest(value.text, {"true", "false"}));
  }
  if (shape.type == Shape::Type::number && parse_number(value.text).value_or(~0U) > INT32_MAX) {
    throw Error(fmt::format("{} must be a whole number, not '{}'", what, value.text),
                "write digits only, up to 2147483647");
  }
  if (shape.type == Shape::Type::choice && !includes(shape.choices, value.text)) {
    throw Error(fmt::format("{} cannot be '{}'", what, value.text),
                suggest(value.text, shape.choices));
  }
  if (value.text.empty() && !shape.may_be_empty) {
    throw Error(what + " is empty", "give it a value");
  }
  if (shape.check) {
    shape.check(value.text);
  }
}

void check_rule(const Rule& rule, const Value& value, const Shape& shape, const std::string& what,
                const std::function<bool(const std::string&)>& is_given) {
  if (rule.unless_absent && value["state"].text_or("present") != "present") {
    return;
  }
  std::vector<const Value*> given;
  for (const auto& item : value.items) {
    if (includes(rule.keys, item.key)) {
      given.push_back(&item);
    }
  }
  const std::string& last = rule.keys.back();
  const auto add_last = [&] {
    return fmt::format("add '{}': {}", last,
                       std::ranges::find(shape.parts, last, &Shape::name)->description);
  };
  if (rule.type == Rule::Type::one_needed && std::ranges::none_of(rule.keys, is_given)) {
    throw Error(fmt::format("{} needs '{}'", what, join(rule.keys, "' or '")),
                rule.keys.size() > 1 ? "add one of these keys" : add_last());
  }
  if (rule.type == Rule::Type::apart && given.size() > 1) {
    throw Error(fmt::format("'{}' and '{}' cannot both be given", given[0]->key, given[1]->key),
                "keep one", given[1]->key_position);
  }
  const Value& first = value[rule.keys.front()];
  if (rule.type == Rule::Type::goes_with && first.is_set() && !is_given(last) &&
      (rule.value.empty() || first.text == rule.value)) {
    throw Error(fmt::format("'{}{}' needs '{}'", first.key,
                            rule.value.empty() ? "" : ": " + rule.value, last),
                add_last(), first.key_position);
  }
}

void check_record(const Value& value, const Shape& shape, const std::string& what,
                  Problems& problems) {
  // A misspelt required key is reported once, and not also as missing.
  std::string hints;
  for (const auto& item : value.items) {
    const auto* const part = std::ranges::find(shape.parts, item.key, &Shape::name);
    if (part != shape.parts.end()) {
      check_shape(item, *part, "'" + item.key + "'", problems);
      continue;
    }
    const std::string hint = suggest(item.key, key_names(shape));
    hints += hint;
    problems.add(shape.single_key && &item == value.items.data()
                     ? fmt::format("unknown kind of {} '{}'", shape.definition, item.key)
                     : fmt::format("unknown key '{}' in {}", item.key, what),
                 shape.single_key && &item != value.items.data()
                     ? fmt::format("indent it under '{}'", value.items[0].key)
                     : hint,
                 item.key_position);
  }
  const auto is_given = [&](const std::string& name) {
    return std::ranges::find(value.items, name, &Value::key) != value.items.end() ||
           contains(hints, "'" + name + "'");
  };
  const Position& place = value.key.empty() ? value.position : value.key_position;
  for (const auto& part : shape.parts) {
    if (part.required && !is_given(part.name)) {
      problems.add(fmt::format("{} needs the key '{}'", what, part.name),
                   fmt::format("add '{}': {}", part.name, part.description), place);
    }
  }
  for (const auto& rule : shape.rules) {
    problems.attempt(place, [&] { check_rule(rule, value, shape, what, is_given); });
  }
  if (shape.single_key && hints.empty() && value.items.size() != 1) {
    problems.add(fmt::format("each item must be one {}", shape.definition),
                 "start each with its own '- '", value.position);
  }
}

}  // namespace

void check_shape(const Value& value, const Shape& shape, const std::string& what,
                 Problems& problems) {
  const Shape* alternative = &shape;
  if (shape.type == Shape::Type::either) {
    const auto* const found = std::ranges::find(shape.parts, value.type, form_of);
    alternative = found != shape.parts.end() ? found : &shape.parts.front();
  }
  const Shape& chosen = *alternative;
  const bool left_empty = !value.is_set() && !value.key.empty() && !shape.required &&
                          chosen.type == Shape::Type::list && chosen.may_be_empty;
  if (value.unresolved || left_empty) {
    return;
  }
  if (value.type != form_of(chosen)) {
    problems.add(
        fmt::format("{} must be {}, not {}", what, describe(form_of(chosen)), describe(value.type)),
        form_hint(value, chosen), value.position);
  } else if (chosen.type == Shape::Type::record) {
    check_record(value, chosen, what, problems);
  } else if (value.type == Value::Type::text) {
    problems.attempt(value.position, [&] { check_text(value, chosen, what); });
  } else if (value.type == Value::Type::list && value.items.empty() && !chosen.may_be_empty) {
    problems.add(what + " is empty", "give it at least one item", value.position);
  } else {
    for (const auto& item : value.items) {
      if (chosen.check) {
        problems.attempt(item.key_position, [&] { chosen.check(item.key); });
      }
      check_shape(item, chosen.parts.front(),
                  item.key.empty() ? "an item of " + what : "'" + item.key + "'", problems);
    }
  }
}

}  // namespace provision::recipe

#pragma once

#include <functional>
#include <memory>

#include "recipe/value.hpp"

namespace provision::recipe {

// How the keys of a record depend on each other.
struct Rule {
  enum class Type { one_needed, apart, goes_with };

  Type type = Type::one_needed;
  Strings keys;
  bool unless_absent = false;  // A removal need not say what it would have been.
  std::string value;           // For goes_with: only this value of the first key needs the second.
};

struct Shape;

// Copies share their shapes: a recipe's has thousands, and holds most of them twice.
class Parts {
 public:
  Parts() = default;
  explicit Parts(std::vector<Shape> shapes);

  [[nodiscard]] const Shape* begin() const;
  [[nodiscard]] const Shape* end() const;
  [[nodiscard]] const Shape& front() const { return *begin(); }
  void add(std::vector<Shape> more);

 private:
  std::shared_ptr<const std::vector<Shape>> m_shapes;
};

// What a value may look like. One description serves the parser and the JSON Schema.
struct Shape {
  enum class Type { text, flag, number, choice, list, map, record, either };
  using Check = std::function<void(const std::string&)>;  // Throws an Error.

  Type type = Type::text;
  // A list's or a map's item, a record's keys, or the alternatives.
  Parts parts;
  Strings choices;
  Check check;          // Of text, or of a map's keys.
  std::string pattern;  // As much of `check` as a regular expression can tell an editor.
  std::vector<Rule> rules;
  bool single_key = false;
  bool may_be_empty = false;
  std::string definition;  // Its name in the schema, if it is used in several places.

  // As a key of a record.
  std::string name;
  std::string description;
  bool required = false;
};

namespace shapes {

// Text that is not empty.
Shape text(Shape::Check check = {}, std::string pattern = {});
Shape any_text();
// Letters, digits and `others`; `what` names it in messages.
Shape word(const std::string& what, const std::string& others);
Shape flag();
Shape number();
Shape choice(Strings choices);
Shape list(Shape item);
Shape one_or_list(const Shape& item);
// A program and its arguments.
Shape arguments();
Shape map(Shape item, const Shape& key = {});
Shape record(std::vector<Shape> keys, std::vector<Rule> rules = {});
// At most one alternative for each of text, list and map.
Shape either(std::vector<Shape> alternatives);

Shape key(std::string name, Shape shape, std::string description);
Shape required(std::string name, Shape shape, std::string description);

// At least one of the keys; and the same unless the resource has `state: absent`.
Rule one_of(Strings keys);
Rule if_present_one_of(Strings keys);
// At most one of the keys.
Rule apart(Strings keys);
// `name`, or `name: value`, needs the key `other`.
Rule needs(std::string name, std::string other, std::string value = {});

}  // namespace shapes

// `what` names the value in messages.
void check_shape(const Value& value, const Shape& shape, const std::string& what,
                 Problems& problems);

std::string to_json_schema(const Shape& shape);

}  // namespace provision::recipe

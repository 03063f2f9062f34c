#pragma once

#include <functional>
#include <memory>

#include "recipe/value.hpp"

namespace provision::recipe {

// A rule says how the keys of a record depend on each other.
struct Rule {
  enum class Type { one_needed, apart, goes_with };

  Type type = Type::one_needed;
  Strings keys;
  bool unless_absent = false;  // The rule is waived for `state: absent`.
  std::string value;           // In goes_with, only this value of the first key needs the second.
};

struct Shape;

// Copies share their shapes, because a recipe's shape has thousands and holds most of them twice.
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

// A shape says what a value may look like. It serves both the parser and the JSON Schema.
struct Shape {
  enum class Type { text, flag, number, choice, list, map, record, either };
  using Check = std::function<void(const std::string&)>;  // A check throws an Error.

  Type type = Type::text;
  // These are a list's or a map's item, a record's keys, or the alternatives.
  Parts parts;
  Strings choices;
  Check check;          // This checks text, or a map's keys.
  std::string pattern;  // An editor gets this regular expression in place of `check`.
  std::vector<Rule> rules;
  bool single_key = false;
  bool may_be_empty = false;
  std::string definition;  // A shape that is used in several places has this name in the schema.

  // These fields apply when the shape is a key of a record.
  std::string name;
  std::string description;
  bool required = false;
};

namespace shapes {

// The text must not be empty.
Shape text(Shape::Check check = {}, std::string pattern = {});
Shape any_text();
// A word holds letters, digits and `others`. `what` names it in messages.
Shape word(const std::string& what, const std::string& others);
Shape flag();
Shape number();
Shape choice(Strings choices);
Shape list(Shape item);
Shape one_or_list(const Shape& item);
// The value is a program and its arguments.
Shape arguments();
Shape map(Shape item, const Shape& key = {});
Shape record(std::vector<Shape> keys, std::vector<Rule> rules = {});
// There may be at most one alternative for each of text, list and map.
Shape either(std::vector<Shape> alternatives);

Shape key(std::string name, Shape shape, std::string description);
Shape required(std::string name, Shape shape, std::string description);

// At least one of the keys must be given. The second form waives that for `state: absent`.
Rule one_of(Strings keys);
Rule if_present_one_of(Strings keys);
// At most one of the keys may be given.
Rule apart(Strings keys);
// `name`, or `name: value`, needs the key `other`.
Rule needs(std::string name, std::string other, std::string value = {});

}  // namespace shapes

// `what` names the value in messages.
void check_shape(const Value& value, const Shape& shape, const std::string& what,
                 Problems& problems);

std::string to_json_schema(const Shape& shape);

}  // namespace provision::recipe

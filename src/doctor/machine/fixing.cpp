#include "doctor/machine/examine.hpp"
#include "recipe/variables.hpp"
#include "recipe/yaml.hpp"
#include "util/text.hpp"

namespace provision::doctor {
namespace {

std::string with_words(std::string_view text, const AutoFix& auto_fix) {
  Placeholders values;
  for (const auto& [name, word] : auto_fix.words) {
    values[name] = recipe::escape_variables(word.text);
  }
  return fill_placeholders(text, values);
}

// A scalar that is only a placeholder takes its value whole, which may be a list, or null to leave
// the key out.
Value fill(const Value& value, const AutoFix& auto_fix) {
  Value filled{.type = value.type, .text = with_words(value.text, auto_fix), .key = value.key};
  for (const auto& [name, word] : auto_fix.words) {
    if (value.text == "<" + name + ">" && word.type != Value::Type::text) {
      filled.type = word.type;
      for (const auto& item : word.items) {
        filled.items.push_back(Value::of(recipe::escape_variables(item.text)));
      }
    }
  }
  for (const auto& item : value.items) {
    if (Value part = fill(item, auto_fix); part.is_set()) {
      filled.items.push_back(std::move(part));
    }
  }
  return filled;
}

}  // namespace

std::string fixing_recipe(const std::string& name, const std::vector<AutoFix>& auto_fixes,
                          const stack::Catalog& catalog) {
  Value resources{.type = Value::Type::list};
  Strings seen;
  for (const auto& row : catalog.rows("mends")) {
    for (const auto& auto_fix : auto_fixes) {
      if (auto_fix.name != row["name"].text) {
        continue;
      }
      for (const auto& resource : fill(row["resources"], auto_fix).items) {
        // Two findings may ask for the same thing, and a recipe may claim it only once.
        if (const std::string text = recipe::to_yaml(resource); !includes(seen, text)) {
          seen.push_back(text);
          resources.items.push_back(resource);
        }
      }
    }
  }
  return recipe::to_yaml(Value::map_of(
      {{"version", Value::of("1")}, {"name", Value::of(name)}, {"resources", resources}}));
}

}  // namespace provision::doctor

#pragma once

#include <map>

#include "model/value.hpp"

namespace provision::recipe {

// The `vars` of a recipe and of those that it includes, under the user's --set.
class Variables {
 public:
  explicit Variables(Problems& problems) : m_problems(problems) {}

  // The first to declare a name gives its default.
  void declare(const Value& vars);
  void override_with(const std::map<std::string, std::string>& settings);

  // Replaces each ${{ name }} in `value`. A variable with no value is a problem only if `needed`.
  void substitute(Value& value, bool needed);

 private:
  std::optional<std::string> lookup(const std::string& name, const std::string& reference,
                                    const Position& position, bool needed);
  [[nodiscard]] Strings names() const;

  Problems& m_problems;
  std::map<std::string, Value> m_defaults;
  std::map<std::string, std::string> m_known;
  Strings m_resolving;
};

// Text that substitution turns back into `text`.
std::string escape_variables(std::string_view text);

}  // namespace provision::recipe

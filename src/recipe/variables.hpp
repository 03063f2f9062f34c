#pragma once

#include <map>
#include <set>

#include "recipe/secret_variables.hpp"
#include "recipe/value.hpp"

namespace provision::recipe {

// This class holds the `vars` of a recipe and its includes. The user's --set overrides them.
class Variables {
 public:
  explicit Variables(Problems& problems) : m_problems(problems) {}

  // The first declaration of a name gives its default. Any declaration can make it secret.
  void declare(const Value& vars);
  // Returns `settings`, with what the environment gives for those that they leave out.
  std::map<std::string, std::string> override_with(std::map<std::string, std::string> settings);
  [[nodiscard]] bool is_secret(const std::string& name) const { return m_secrets.contains(name); }
  [[nodiscard]] SecretVariables secrets() const;

  // Replaces each ${{ name }} in `value`. A variable with no value is a problem only if `needed`.
  void substitute(Value& value, bool needed);

 private:
  std::optional<std::string> lookup(const std::string& name, const std::string& reference,
                                    const Position& position, bool needed);
  std::optional<std::string> resolve(const std::string& name, Value text, bool needed);
  [[nodiscard]] bool is_hidden(const std::string& name) const;
  void note_use(const std::string& name, const std::string& reference, const Value& value);
  void learn(const std::string& name, const std::string& text);
  [[nodiscard]] std::string how_to_give(const std::string& name) const;
  [[nodiscard]] Strings names() const;

  Problems& m_problems;
  std::map<std::string, Value> m_declared;
  std::map<std::string, std::string> m_known;
  std::set<std::pair<std::string, bool>> m_failed;  // The flag says whether the name was needed.
  std::set<std::string> m_secrets;
  std::set<std::string> m_made_of_secrets;
  Strings m_resolving;
  size_t m_added_bytes = 0;
};

// The state must hold the values of these keys as they are, to find the things again.
bool names_something(std::string_view key);

// Returns text that substitution turns back into `text`.
std::string escape_variables(std::string_view text);

}  // namespace provision::recipe

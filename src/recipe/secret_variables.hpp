#pragma once

#include <map>

#include "recipe/value.hpp"

// Recipes that are handed on name their secrets, and hold none.
namespace provision::recipe {

struct SecretVariable {
  std::string value;  // Empty if it has none.
  std::string env;
};

using SecretVariables = std::map<std::string, SecretVariable>;

// Turns secrets and credentials into references to variables, and makes up those that it lacks.
class SecretReferences {
 public:
  explicit SecretReferences(SecretVariables declared = {}) : m_declared(std::move(declared)) {}

  // The made-up variable for a credential: CREDENTIAL_1, CREDENTIAL_2 and so on.
  std::string name_for(std::string_view credential);
  // For values whose variables are put in: substitution gives them back.
  void unresolve(Value& value);
  // Adds each variable that has been referred to, with no default.
  void declare_in(Value& vars) const;

 private:
  std::string without_declared(std::string_view text);

  SecretVariables m_declared;
  std::map<std::string, std::string, std::less<>> m_made_up;  // By credential.
  std::map<std::string, std::string> m_used;                  // The environment variable for each.
  bool m_uses_dollar = false;
};

// Takes the defaults of secret variables out of a parsed recipe, and returns their names.
Strings drop_secret_defaults(Value& document, const SecretVariables& secrets);

// A recipe file for a machine that downloads nothing. It is `text` itself if that holds no secret.
// Adds to `needed` the variables that must then be given.
std::string offline_copy(const std::string& name, const std::string& text,
                         const SecretVariables& secrets, SecretReferences& references,
                         Strings& needed);

}  // namespace provision::recipe

#pragma once

#include <map>

#include "recipe/value.hpp"

// A recipe that is passed on names its secrets, and does not hold their values.
namespace provision::recipe {

struct SecretVariable {
  std::string value;  // This is empty if the variable has no value.
  std::string env;
};

using SecretVariables = std::map<std::string, SecretVariable>;

// This class turns secrets and credentials into references, and invents variables where needed.
class SecretReferences {
 public:
  explicit SecretReferences(SecretVariables declared = {}) : m_declared(std::move(declared)) {}

  // Returns the variable that is invented for a credential: CREDENTIAL_1, CREDENTIAL_2 and so on.
  std::string name_for(std::string_view credential);
  // Puts references back into a substituted value, so that substitution would restore it.
  void unresolve(Value& value);
  // Adds each variable that has been referred to, with no default.
  void declare_in(Value& vars) const;

 private:
  std::string without_declared(std::string_view text);

  SecretVariables m_declared;
  std::map<std::string, std::string, std::less<>> m_made_up;  // The key is the credential.
  // Each used variable maps to its environment variable.
  std::map<std::string, std::string> m_used;
  bool m_uses_dollar = false;
};

// Takes the defaults of secret variables out of a parsed recipe, and returns their names.
Strings drop_secret_defaults(Value& document, const SecretVariables& secrets);

// Returns the recipe for a machine that downloads nothing, which is `text` itself if that holds no
// secret. The variables that must then be given are added to `needed`.
std::string offline_copy(const std::string& name, const std::string& text,
                         const SecretVariables& secrets, SecretReferences& references,
                         Strings& needed);

}  // namespace provision::recipe

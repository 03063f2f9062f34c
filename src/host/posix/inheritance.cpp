#include "host/posix/inheritance.hpp"

#include "util/assignments.hpp"
#include "util/redact.hpp"

namespace provision::host {
namespace {

// A password such as "ubuntu" is in PATH by chance.
bool holds_secret_variable(const std::string& value) {
  return value.starts_with('/') ? hide_secrets(value) == "***" : holds_kept_secret(value);
}

bool holds_credential(const std::string& value) {
  return replace_credentials(value, [](std::string_view) { return ""; }) != value ||
         hide_assigned_secret(value) == "***";
}

}  // namespace

void withhold_secrets(Variables& variables, const User& user) {
  const auto caller = variables.find("SUDO_UID");
  const bool is_caller = caller != variables.end() && caller->second == std::to_string(user.uid);
  if (!is_caller) {
    // A proxy or an index stays, so that programs do not turn to a public one.
    for (auto& variable : variables) {
      Strings words = split(variable.second, ' ');
      std::ranges::transform(words, words.begin(), [](const std::string& word) {
        return holds_credential(word) ? without_credentials(word) : word;
      });
      variable.second = join(words, " ");
    }
  }
  std::erase_if(variables, [&](const auto& variable) {
    return holds_secret_variable(variable.second) ||
           (!is_caller && (names_secret(variable.first) || holds_credential(variable.second)));
  });
}

}  // namespace provision::host

#include "host/platform.hpp"

namespace provision::host {
namespace {

void refuse_nul(const Strings& texts, const Attempt& attempt) {
  for (const auto& text : texts) {
    if (text.find('\0') != std::string::npos) {
      attempt.fail("an argument or a variable holds a NUL character");
    }
  }
}

}  // namespace

Variables read_variables(const Strings& entries) {
  Variables variables;
  for (const auto& entry : entries) {
    if (const size_t equals = entry.find('='); equals != std::string::npos && equals > 0) {
      variables.emplace(variable_key(entry.substr(0, equals)), entry.substr(equals + 1));
    }
  }
  return variables;
}

Strings entries_of(const Variables& variables, const Attempt& attempt) {
  Strings entries;
  for (const auto& [name, value] : variables) {
    if (name.empty() || contains(name, "=")) {
      attempt.fail("'" + name + "' cannot be the name of a variable");
    }
    entries.push_back(name + "=" + value);
  }
  refuse_nul(entries, attempt);
  return entries;
}

Attempt attempt_to_start(const Launch& launch) {
  const Strings& arguments = launch.command.arguments;
  if (arguments.empty() || arguments[0].empty()) {
    throw Error("cannot start a command that names no program");
  }
  const std::string where = launch.confinement ? " inside " + launch.confinement->root.str() : "";
  Attempt attempt("start " + arguments[0] + where);
  refuse_nul(arguments, attempt);
  return attempt;
}

}  // namespace provision::host

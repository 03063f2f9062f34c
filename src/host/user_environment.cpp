#include "host/user_environment.hpp"

#include "host/platform.hpp"

namespace provision::host {

Strings folders_in(const std::string& list) {
  return list.empty() ? Strings{} : split(list, list_separator());
}

std::string UserEnvironment::value(const std::string& name) const {
  const auto found = variables.find(variable_key(name));
  return found == variables.end() ? "" : found->second;
}

void UserEnvironment::prepend(const std::string& name, const Strings& folders) {
  if (!folders.empty()) {
    Strings all = folders;
    provision::append(all, folders_in(value(name)));
    variables[variable_key(name)] = join(all, std::string(1, list_separator()));
  }
}

void UserEnvironment::append(const std::string& name, const Strings& folders) {
  if (!folders.empty()) {
    Strings all = folders_in(value(name));
    provision::append(all, folders);
    variables[variable_key(name)] = join(all, std::string(1, list_separator()));
  }
}

Launch UserEnvironment::launch(Strings arguments, std::chrono::seconds time_limit) const {
  Command command{
      .arguments = std::move(arguments), .environment = variables, .time_limit = time_limit};
  for (const auto& variable : own_variables()) {
    command.unset.push_back(variable.first);
  }
  return {.command = command, .user = user};
}

UserEnvironment own_environment(const User& self) {
  return {self, own_variables()};
}

}  // namespace provision::host

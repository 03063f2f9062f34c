#include "host/user_environment.hpp"

#include <nlohmann/json.hpp>

#include "host/platform.hpp"
#include "util/limits.hpp"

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

std::map<std::string, std::string> conda_variables(const FileView& files, const Path& prefix) {
  std::map<std::string, std::string> variables;
  const auto read = [&](const Path& file) {
    return parse_leniently<nlohmann::json>(files.read(file).value_or(""));
  };
  const auto add = [&](const nlohmann::json& object) {
    for (auto each = object.begin(); object.is_object() && each != object.end(); ++each) {
      if (each->is_string()) {
        variables[each.key()] = *each;
      }
    }
  };
  const Path folder = prefix / "etc/conda/env_vars.d";
  for (const auto& name : files.list(folder)) {
    add(read(folder / name));
  }
  if (const auto state = read(prefix / "conda-meta/state"); state.contains("env_vars")) {
    add(state["env_vars"]);
  }
  // `conda env config vars unset` leaves this mark, and conda lets nothing replace the PATH.
  std::erase_if(variables, [](const auto& variable) {
    return variable.second == "***unset***" || variable.first == "PATH";
  });
  return variables;
}

}  // namespace provision::host

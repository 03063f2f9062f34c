#include "host/conda_variables.hpp"

#include <nlohmann/json.hpp>

#include "util/json_depth.hpp"

namespace provision::host {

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

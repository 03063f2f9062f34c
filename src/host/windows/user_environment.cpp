#include "host/user_environment.hpp"

#include "host/windows/win32.hpp"
// These must come after windows.h.
#include <userenv.h>

#include <cstring>

#include "host/files.hpp"
#include "host/platform.hpp"
#include "host/system.hpp"
#include "host/windows/security.hpp"
#include "host/windows_settings.hpp"
#include "util/path_list.hpp"
#include "util/windows_names.hpp"

namespace provision::host {
namespace {

constexpr std::chrono::seconds k_script_time_limit{20};

// The machine's folders come first, and then the user's.
std::string registered_path(const Variables& variables) {
  const auto lookup = [&](const std::string& name) -> std::optional<std::string> {
    const auto found = variables.find(variable_key(name));
    return found == variables.end() || found->first == "PATH" ? std::nullopt
                                                              : std::optional(found->second);
  };
  Strings lists;
  for (const Hive hive : {Hive::machine, Hive::user}) {
    if (const auto value = open_registry()->try_read(environment_key(hive), "Path")) {
      lists.push_back(value->expands ? expand_references(value->text, lookup) : value->text);
    }
  }
  return join(lists, ";");
}

// Reads the machine's variables from the registry, then the user's. This process's own are ignored.
Variables registered_variables() {
  void* block = nullptr;
  Attempt("read the variables of a new terminal")
      .check(CreateEnvironmentBlock(&block, own_token().get(), FALSE));
  const std::shared_ptr<void> owner(block, DestroyEnvironmentBlock);
  Variables variables = read_variables(read_text_list(static_cast<const wchar_t*>(block)));
  // Wine's block lacks a long Path, and the user's.
  variables["PATH"] = registered_path(variables);
  return variables;
}

// The script's path travels in a variable, which no quoting can spoil. With /u, `set` writes
// UTF-16.
std::optional<Variables> variables_after(const Path& script, const UserEnvironment& environment) {
  constexpr const char* k_variable = "PROVISION_SCRIPT";
  Launch launch = environment.launch({(system_folder() / "cmd.exe").str(), "/d", "/u", "/c", "call",
                                      "%PROVISION_SCRIPT%", ">NUL&set"},
                                     k_script_time_limit);
  launch.command.environment[k_variable] = '"' + script.str() + '"';
  const CommandResult result = run(launch);
  std::wstring text(result.out.size() / sizeof(wchar_t), L'\0');
  std::memcpy(text.data(), result.out.data(), text.size() * sizeof(wchar_t));
  Variables variables = read_variables(split_lines(to_utf8(text)));
  return variables.erase(k_variable) > 0 ? std::optional(variables) : std::nullopt;
}

// Sets variables as `conda activate` does, without needing conda on the PATH.
void activate(const Path& prefix, UserEnvironment& environment) {
  environment.variables["CONDA_PREFIX"] = prefix.str();
  environment.variables["CONDA_DEFAULT_ENV"] = prefix.name();
  Strings folders;
  for (const char* folder :
       {".", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"}) {
    folders.push_back((prefix / folder).str());
  }
  environment.prepend("PATH", folders);
  for (const auto& [name, value] : conda_variables(Files(), prefix)) {
    environment.variables[variable_key(name)] = value;
  }
  const Path scripts = prefix / "etc/conda/activate.d";
  for (const auto& name : Files().list(scripts)) {
    if (!to_lower(name).ends_with(".bat")) {
      continue;
    }
    if (const auto variables = variables_after(scripts / name, environment)) {
      environment.variables = *variables;
    } else {
      environment.caveat = "the activation scripts of " + prefix.str() + " failed";
    }
  }
}

}  // namespace

std::string variable_key(const std::string& name) {
  return fold_case(name);
}

char list_separator() {
  return ';';
}

Variables own_variables() {
  const std::shared_ptr<wchar_t> block(GetEnvironmentStringsW(), FreeEnvironmentStringsW);
  return read_variables(read_text_list(block.get()));
}

std::string UserEnvironment::own_program() const {
  return own_executable().str();
}

UserEnvironment terminal_environment(const User& user, const std::optional<Path>& conda_prefix) {
  UserEnvironment environment{user, registered_variables()};
  if (conda_prefix) {
    activate(*conda_prefix, environment);
  }
  return environment;
}

}  // namespace provision::host

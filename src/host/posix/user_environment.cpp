#include "host/user_environment.hpp"

#include <unistd.h>

#include "host/files.hpp"
#include "host/platform.hpp"
#include "host/system.hpp"
#include "util/error.hpp"
#include "util/quote.hpp"

namespace provision::host {
namespace {

constexpr std::chrono::seconds k_shell_time_limit{20};
// Sets the variables apart from whatever start-up files print.
constexpr std::string_view k_mark = "[provision variables]";

// This command works alike in sh, fish and csh.
std::string print_variables() {
  return "/usr/bin/printf '" + std::string(k_mark) + "'; exec /usr/bin/env -0";
}

std::optional<Variables> variables_after(const Launch& launch) {
  try {
    const CommandResult result = run(launch);
    const size_t mark = result.out.find(k_mark);
    if (mark == std::string::npos || !result.ok()) {
      return std::nullopt;
    }
    return read_variables(split(result.out.substr(mark + k_mark.size()), '\0'));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A terminal's shell is interactive, and descends from a login shell.
Strings terminal_command(const std::string& shell) {
  const std::string name = (Path() / shell).name();
  if (name == "fish") {
    return {shell, "-l", "-i", "-c", print_variables()};
  }
  if (name == "csh" || name == "tcsh") {
    return {shell, "-c", print_variables()};
  }
  return {shell, "-l", "-c", R"(exec "$0" -i -c "$1")", shell, print_variables()};
}

// Returns a script that sets variables as `conda activate` does, without conda on the PATH.
std::string activation(const Path& prefix) {
  return "export CONDA_PREFIX=" + quote_sh(prefix.str()) +
         " CONDA_DEFAULT_ENV=" + quote_sh(prefix.name()) + R"(
export PATH="$CONDA_PREFIX/bin:$PATH"
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
  [ ! -r "$script" ] || . "$script"
done
)" + print_variables();
}

}  // namespace

std::string variable_key(const std::string& name) {
  return name;
}

char list_separator() {
  return ':';
}

Variables own_variables() {
  Strings entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return read_variables(entries);
}

// The program may lie in a folder that only root can enter.
std::string UserEnvironment::own_program() const {
  return user.uid == geteuid() ? own_executable().str() : "/proc/self/exe";
}

UserEnvironment terminal_environment(const User& user, const std::optional<Path>& conda_prefix) {
  const auto start = [&](Strings arguments) {
    // An interactive shell ignores SIGTERM.
    return variables_after(
        {.command = {.arguments = std::move(arguments), .time_limit = k_shell_time_limit},
         .user = user,
         .grace = std::chrono::milliseconds(100)});
  };
  const std::string shell = user.shell.empty() ? "/bin/bash" : user.shell;
  UserEnvironment environment{user};
  auto variables = start(terminal_command(shell));
  if (!variables) {
    environment.caveat = shell + " ran no command, so only the profile of /bin/sh was read";
    variables = start({"/bin/sh", "-l", "-c", print_variables()});
  }
  if (!variables) {
    environment.caveat = shell + " ran no command, so no start-up file was read";
    variables = start({"/bin/sh", "-c", print_variables()});
  }
  environment.variables = variables.value_or(Variables{});
  // A login shell resets the PATH, and so loses what a container or the caller has put on it.
  if (user.uid == geteuid()) {
    Strings lost = folders_in(environment_variable("PATH").value_or(""));
    const Strings kept = folders_in(environment.value("PATH"));
    std::erase_if(lost, [&](const auto& folder) { return includes(kept, folder); });
    environment.append("PATH", lost);
  }
  if (conda_prefix) {
    for (const auto& [name, value] : conda_variables(Files().as(user), *conda_prefix)) {
      environment.variables[name] = value;
    }
    variables = variables_after(
        environment.launch({"/bin/bash", "-c", activation(*conda_prefix)}, k_shell_time_limit));
    if (variables) {
      environment.variables = *variables;
    } else {
      environment.caveat = "the activation scripts of " + conda_prefix->str() + " failed";
    }
  }
  return environment;
}

}  // namespace provision::host

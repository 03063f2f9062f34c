#include "host/posix/program.hpp"

#include <unistd.h>

#include <cerrno>

#include "host/platform.hpp"
#include "host/posix/child.hpp"
#include "host/system.hpp"

namespace provision::host {
namespace {

// This is no errno, since the kernel reports a missing interpreter as ENOENT too.
constexpr int k_no_interpreter = -1;

// These name places and people that mean nothing to another user, or inside a tree.
bool is_personal(const std::string& name) {
  return name.starts_with("XDG_") || name.starts_with("SUDO_") || name == "TMPDIR";
}

Variables environment_for(const Launch& launch) {
  Variables variables = own_variables();
  if (launch.user && changes_user(launch)) {
    withhold_secrets(variables, *launch.user);
  }
  if (launch.confinement || changes_user(launch)) {
    std::erase_if(variables, [](const auto& variable) { return is_personal(variable.first); });
  }
  if (launch.confinement) {
    variables["PATH"] = k_system_path;
  }
  variables["PWD"] = launch.command.directory.value_or(Path()).str();
  for (const auto& name : launch.command.unset) {
    variables.erase(name);
  }
  if (launch.user) {
    variables["HOME"] = launch.user->home.str();
    variables["USER"] = launch.user->name;
    variables["LOGNAME"] = launch.user->name;
  }
  for (const auto& [name, value] : launch.command.environment) {
    variables[name] = value;
  }
  return variables;
}

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

bool changes_user(const Launch& launch) {
  return launch.user && launch.user->uid != geteuid();
}

Program::Program(const Launch& launch)
    : m_attempt(attempt_to_start(launch)), m_arguments(launch.command.arguments) {
  Variables variables = environment_for(launch);
  m_environment = entries_of(variables, m_attempt);
  m_argument_pointers = pointers_to(m_arguments);
  m_environment_pointers = pointers_to(m_environment);

  if (contains(m_arguments[0], "/")) {
    m_candidates = {m_arguments[0]};
    return;
  }
  m_search_path = variables["PATH"].empty() ? k_system_path : variables["PATH"];
  for (const auto& folder : split(m_search_path, ':')) {
    if (!folder.empty()) {  // A stray colon is not taken to mean the working folder.
      m_candidates.push_back(folder + "/" + m_arguments[0]);
    }
  }
}

int Program::execute() const {
  int failure = ENOENT;
  for (const auto& file : m_candidates) {
    execve(file.c_str(), m_argument_pointers.data(), m_environment_pointers.data());
    const int code = errno;
    // A folder of the PATH that this user cannot enter is passed over like an empty one.
    if (access(file.c_str(), F_OK) == 0) {
      failure = code == ENOENT ? k_no_interpreter : code;
      if (code != EACCES) {
        break;
      }
    } else if (m_search_path.empty()) {
      failure = code;
    }
  }
  return failure;
}

void Program::fail(int code) const {
  if (code == k_no_interpreter) {
    m_attempt.fail("the interpreter or loader that it names is missing");
  }
  if (code == ENOENT && !m_search_path.empty()) {
    m_attempt.fail("there is no such program", "it was looked for in " + m_search_path);
  }
  m_attempt.fail(code);
}

}  // namespace provision::host

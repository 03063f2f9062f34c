#include "host/windows/program.hpp"

#include "host/dll_folders.hpp"
#include "host/files.hpp"
#include "host/platform.hpp"
#include "host/system.hpp"
#include "host/windows/security.hpp"
#include "util/quote.hpp"

namespace provision::host {
namespace {

constexpr size_t k_longest_command_line = 32766;
constexpr size_t k_longest_batch_line = 8191;

Variables environment_for(const Command& command) {
  Variables variables = own_variables();
  for (const auto& name : command.unset) {
    variables.erase(variable_key(name));
  }
  for (const auto& [name, value] : command.environment) {
    variables[variable_key(name)] = value;
  }
  // Without it, a program has no sockets and no random numbers.
  variables.emplace("SYSTEMROOT", system_folder().parent().str());
  return variables;
}

bool has_extension(const std::string& name, const Strings& extensions) {
  return std::ranges::any_of(extensions,
                             [&](const auto& each) { return to_lower(name).ends_with(each); });
}

std::optional<Path> program_at(const Path& path) {
  const Strings runnable{".com", ".exe", ".bat", ".cmd"};
  for (const auto& extension : has_extension(path.name(), runnable) ? Strings{""} : runnable) {
    Path file(path.str() + extension);
    const DWORD attributes = GetFileAttributesW(long_name(file).c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) {
      return file;
    }
  }
  return std::nullopt;
}

Path find_program(const std::string& name, const Path& folder, const Variables& variables,
                  const Attempt& attempt) {
  if (name.find_first_of("\\/") != std::string::npos) {
    return program_at(folder / name).value_or(folder / name);
  }
  const auto given = variables.find("PATH");
  const std::string search_path =
      (given != variables.end() ? given->second + ";" : "") + system_folder().str();
  for (const auto& each : folders_on_path(search_path)) {
    if (const auto found = program_at(Path(each) / name)) {
      return *found;
    }
  }
  attempt.fail("there is no such program", "it was looked for in " + search_path);
}

// cmd drops the outer quotes, and starts no AutoRun command and no expansion of !name!.
std::string batch_line(const Strings& arguments, const Attempt& attempt) {
  Strings words;
  for (const auto& argument : arguments) {
    // No quoting protects a %: each `call` in the file expands its line once more.
    if (argument.find_first_of("%\r\n") != std::string::npos) {
      attempt.fail("neither a batch file's path nor its arguments can hold a % or a line break",
                   "pass such a value in an environment variable");
    }
    words.push_back(quote_batch_argument(argument));
  }
  return R"(cmd.exe /d /e:on /v:off /s /c ")" + join(words, " ") + '"';
}

}  // namespace

Program::Program(const Launch& launch) : attempt(attempt_to_start(launch)) {
  if (launch.confinement || (launch.user && launch.user->uid != own_uid())) {
    attempt.fail("on Windows a program runs only on this machine, and as this user");
  }
  const Path directory = launch.command.directory.value_or(system_folder().root());
  if (!directory.is_windows() || Files().follow(directory).type != FileType::directory) {
    Attempt("enter the folder", directory).fail(ERROR_PATH_NOT_FOUND);
  }
  const Variables variables = environment_for(launch.command);
  Strings arguments = launch.command.arguments;
  const Path found = find_program(arguments[0], directory, variables, attempt);
  arguments[0] = found.str();

  const bool is_batch = is_batch_file(found.name());
  if (is_batch && !Files().follow(found).exists()) {
    attempt.fail(ERROR_FILE_NOT_FOUND);
  }
  file = to_wide(name_for_libraries(is_batch ? system_folder() / "cmd.exe" : found));
  command_line =
      to_wide(is_batch ? batch_line(arguments, attempt)
                       : windows_command_line(arguments, launch.command.verbatim_arguments));
  if (command_line.size() > (is_batch ? k_longest_batch_line : k_longest_command_line)) {
    attempt.fail("its arguments are longer than Windows allows");
  }
  for (const auto& entry : entries_of(variables, attempt)) {
    environment += to_wide(entry) + L'\0';
  }
  folder = to_wide(directory.str());
}

}  // namespace provision::host

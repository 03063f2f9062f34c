#include "packages/conda/private_environment.hpp"

#include "host/system.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/tool.hpp"

namespace provision {

namespace {

// mamba lists each environment in ~/.conda whatever it is told, so it gets only the home's
// settings.
void lend_home(Command& command, const User& user, const Path& home, const Services& services) {
  command.environment["HOME"] = home.str();
  for (const auto& [variable, name] :
       {std::pair{"CONDARC", ".condarc"}, {"MAMBARC", ".mambarc"}, {"NETRC", ".netrc"}}) {
    if (!host::environment_variable(variable) &&
        services.machine.files(user).follow(user.home / name).exists()) {
      command.environment.try_emplace(variable, (user.home / name).str());
    }
  }
}

}  // namespace

void make_private_environment(const CondaTransaction& transaction, const Strings& specs,
                              const User& user, const Services& services) {
  ToolEnvironment& tools = services.tools;
  Command command = conda_tool_command(transaction, conda_arguments(transaction, false, tools),
                                       specs, user, tools);
  command.environment["CONDA_REGISTER_ENVS"] = "false";
  if (transaction.tool.is_mamba) {
    lend_home(command, user, transaction.prefix.parent(), services);
  }
  const CommandResult result = tools.probe(command, user);
  services.events(Trace{result.out + result.err});
  if (!result.ok()) {
    throw failure_of(transaction.tool.program.name(), result);
  }
}

Path cached_environment(const Strings& specs, const User& user, const Services& services) {
  const Path folder = services.tools.cache(
      user, "environments/" + Sha256::of(join(specs, "\n")).hex().substr(0, 12));
  const host::Files files = host::Files(services.tools.on_this_machine(folder)).as(user);
  if (!files.inspect(Path("/complete")).exists()) {
    services.events(Notice{"fetching from conda-forge: " + join(specs, ", ")});
    files.remove_tree(Path("/env"));
    Setting setting{services.machine, services.catalog};
    make_private_environment(
        for_trial({conda_tool_for(user, setting), folder / "env", {"conda-forge"}}, user, services),
        specs, user, services);
    files.write(Path("/complete"), "");
  }
  return folder / "env";
}

}  // namespace provision

#include "engine/commands.hpp"

#include "host/system_path.hpp"

namespace provision {

Command system_command(Strings arguments) {
  return {std::move(arguments), {{"PATH", host::k_system_path}}, {"LD_LIBRARY_PATH"}};
}

void add_command(Step& step, Strings arguments, Guard guard) {
  step.needs_root = true;
  step.reversible = false;
  step.commands.push_back(arguments);
  step.operations.emplace_back(RunCommand{system_command(std::move(arguments)), std::move(guard)});
}

void add_refresh(Step& step, const Strings& arguments, Guard guard) {
  add_command(step, arguments, std::move(guard));
  std::get<RunCommand>(step.operations.back()).refreshes = true;
  step.reversible = true;
}

}  // namespace provision

#include "app/other_records.hpp"

#include <fmt/core.h>

#include "app/target.hpp"
#include "engine/ledger/ownership.hpp"
#include "util/limits.hpp"

namespace provision {
namespace {

// Returns the folder in `directory` whose ledger has the recipe. An unreadable one is an Error.
std::optional<Path> folder_with(const std::string& recipe, const Path& directory,
                                const StateFolder& state) {
  const host::Files files;
  const std::string own = state.path().name();
  for (const auto& name : files.list(directory)) {
    // The folders of one root differ only in the user's number at their end.
    if (directory / name == state.path() || !name.starts_with(own.substr(0, own.rfind('-')))) {
      continue;
    }
    if (files.inspect(directory / name).type != FileType::directory) {
      continue;
    }
    const Path file = directory / name / state.ledger_file().name();
    const auto text = files.read_start(file, limits::k_plan_size.most);
    if (text && includes(recipes_in(parse_ledger(file, *text)), recipe)) {
      return directory / name;
    }
  }
  return std::nullopt;
}

}  // namespace

void require_no_other_records(const std::string& recipe, const Target& target,
                              const Machine& machine, const StateFolder& state) {
  const char* hint = "give the --root, --user, --state-dir and sudo that apply had";
  std::vector<Path> directories = usual_state_directories(machine);
  directories.push_back(state.path().parent());
  Problems out_of_reach;
  for (const auto& directory : directories) {
    std::optional<Path> folder;
    out_of_reach.attempt({}, [&] { folder = folder_with(recipe, directory, state); });
    if (folder) {
      throw Error(fmt::format("{} is on record in {}, and this run uses {}", recipe, folder->str(),
                              state.path().str()),
                  hint);
    }
  }
  // Root's records are private, and a site that chooses this folder chooses root's too.
  const bool may_be_roots =
      !machine.self.is_root() && (out_of_reach.size() > 0 || target.state_directory);
  if (may_be_roots && std::ranges::count(read_runs(state), recipe, &Run::recipe) == 0) {
    throw Error(fmt::format("{} has no record of {}, and root's records may have one",
                            state.path().str(), recipe),
                hint);
  }
}

}  // namespace provision

#include "packages/python/environment.hpp"

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "engine/undo/parts.hpp"

namespace provision {

namespace {

bool holds_newer_file(const Path& folder, int64_t time, const host::FileView& files) {
  return std::ranges::any_of(files.list(folder), [&](const std::string& name) {
    const FileState state = files.inspect(folder / name);
    return state.type == FileType::directory
               ? name != "__pycache__" && holds_newer_file(folder / name, time, files)
               : state.modified > time;
  });
}

}  // namespace

void remove_environment(const Effect& environment, Step& step, Context& context,
                        const std::function<UsersWork()>& survey) {
  const Path& prefix = environment.place;
  FilePlanner planner(step, context);
  planner.want(RemovePath{prefix, RemovePath::Extent::tree});
  if (environment.old.exists()) {
    planner.want(MakeFolder{prefix, {environment.old.mode}});
  }
  step.notes.clear();
  if (context.depth != Depth::solve) {
    return;
  }
  const host::FileView& disk = context.machine.files(step.user);
  const auto [foreign, paths] = survey();
  step.destructive = !foreign.empty();
  // The user's files are removed one by one, since that gives each a backup.
  std::vector<Operation> removals;
  for (const auto& path : paths) {
    const FileState state = disk.inspect(path);
    if (state.type == FileType::regular || state.type == FileType::link) {
      removals.emplace_back(RemovePath{path});
    }
  }
  step.operations.insert(step.operations.begin(), removals.begin(), removals.end());
  step.notes.push_back(step.destructive
                           ? "backs up and deletes what others put there or changed: " +
                                 first_names(foreign)
                           : "it holds nothing but what provision installed");
}

void finish_removal(const Effect& environment, Step& step, Context& context) {
  // Whoever has made it anew since, or worked in it, has left a newer file.
  if (!holds_newer_file(environment.place, environment.origin->began, context.files(step.user))) {
    discard(environment.place, "half removed", step, context);
  }
}

std::string first_names(Strings names) {
  constexpr size_t k_most = 10;
  if (names.size() > k_most) {
    names[k_most - 1] = fmt::format("and {} more", names.size() - k_most + 1);
    names.resize(k_most);
  }
  return join(names, ", ");
}

}  // namespace provision

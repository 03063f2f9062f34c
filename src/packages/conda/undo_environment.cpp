// Takes back the making of a conda environment.

#include <fmt/core.h>

#include "engine/files/file_planner.hpp"
#include "packages/conda/survey.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"

namespace provision {
namespace {

class EnvironmentGoal final : public Goal {
 public:
  EnvironmentGoal(Effect environment, Effects inside)
      : m_environment(std::move(environment)), m_inside(std::move(inside)) {}

  void plan(Step& step, Context& context) const override {
    const Path& prefix = m_environment.place;
    const ProjectedView files = context.files(step.user);
    if (files.resolve(prefix) != prefix || !is_conda_environment(files, prefix)) {
      return;
    }
    FilePlanner planner(step, context);
    planner.want(RemovePath{prefix, RemovePath::Extent::tree});
    if (m_environment.old.exists()) {
      planner.want(MakeFolder{prefix, {m_environment.old.mode}});
    }
    step.notes.clear();
    if (context.depth != Depth::solve) {
      return;
    }
    constexpr size_t k_most = 10;
    const host::FileView& disk = context.machine.files(step.user);
    auto [foreign, paths] = users_work_in(prefix, m_inside, disk, step.user, context.state);
    step.destructive = !foreign.empty();
    // A file that is removed by itself gets a backup.
    std::vector<Operation> removals;
    for (const auto& path : paths) {
      const FileState state = disk.inspect(path);
      if (state.type == FileType::regular || state.type == FileType::link) {
        removals.emplace_back(RemovePath{path});
      }
    }
    step.operations.insert(step.operations.begin(), removals.begin(), removals.end());
    if (foreign.size() > k_most) {
      foreign[k_most - 1] = fmt::format("and {} more", foreign.size() - k_most + 1);
      foreign.resize(k_most);
    }
    step.notes.push_back(step.destructive
                             ? "backs up and deletes what others put there or changed: " +
                                   join(foreign, ", ")
                             : "it holds nothing but what provision installed");
  }

 private:
  Effect m_environment;
  Effects m_inside;
};

}  // namespace

std::unique_ptr<Goal> environment_reversal(Effect environment, Effects inside) {
  return std::make_unique<EnvironmentGoal>(std::move(environment), std::move(inside));
}

}  // namespace provision

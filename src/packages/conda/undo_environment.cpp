// This goal removes a conda environment that provision made.

#include "packages/conda/survey.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"
#include "packages/python/environment.hpp"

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
    remove_environment(m_environment, step, context, [&] {
      return users_work_in(prefix, m_inside, context.machine.files(step.user), step.user,
                           context.state);
    });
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

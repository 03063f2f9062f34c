// Takes back the making of a conda environment.

#include <fmt/core.h>

#include "resources/conda/conda_records.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/files/file_planner.hpp"
#include "resources/pip/site_packages.hpp"
#include "resources/revert/parts.hpp"

namespace provision::resources {
namespace {

using Subject = Effect::Subject;

// Finds what in an environment is someone else's work.
class Survey {
 public:
  Survey(const Path& prefix, const Effects& ours, const host::FileView& files, const User& user)
      : m_files(files) {
    const auto is_ours = [&](Subject subject, const std::string& name) {
      return std::ranges::any_of(
          ours, [&](const Effect& each) { return each.subject == subject && each.name == name; });
    };
    for (const auto& [name, record] : read_conda_records(files, prefix)) {
      if (!is_ours(Subject::conda_package, name)) {
        foreign.push_back("the package " + name);
      }
      for (const auto& file : conda_files(files, record)) {
        m_known.insert(prefix / file);
      }
    }
    const SitePackages site(files, {python_of(prefix)}, user);
    const auto by_conda = site.installed_by_conda();
    for (const auto& entry : site.versions()) {
      if (!by_conda.contains(entry.first) && !is_ours(Subject::pip_package, entry.first)) {
        foreign.push_back("the package " + entry.first);
      }
      for (const auto& file : site.files_of(entry.first)) {
        m_known.insert(file);
      }
    }
    for (const auto& effect : ours) {
      if (effect.subject == Subject::path && effect.after != k_folder_digest &&
          effect.accounts_for(digest_of(files, effect.place))) {
        m_known.insert(effect.place);
      }
    }
    m_known.insert({prefix / "conda-meta", prefix / ".messages.txt", prefix / ".condatmp",
                    prefix / ".nonadmin"});
    walk(prefix, prefix);
  }

  Strings foreign;

 private:
  void walk(const Path& folder, const Path& prefix) {
    for (const auto& name : m_files.list(folder)) {
      const Path path = folder / name;
      if (m_known.contains(path) || name == "__pycache__" || name.ends_with(".pyc")) {
        continue;
      }
      if (m_files.inspect(path).type == FileType::directory) {
        walk(path, prefix);
      } else {
        foreign.push_back(path.str().substr(prefix.str().size() + 1));
      }
    }
  }

  const host::FileView& m_files;
  std::set<Path> m_known;
};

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
    Strings foreign = Survey(prefix, m_inside, context.machine.files(step.user), step.user).foreign;
    step.destructive = !foreign.empty();
    if (foreign.size() > k_most) {
      foreign[k_most - 1] = fmt::format("and {} more", foreign.size() - k_most + 1);
      foreign.resize(k_most);
    }
    step.notes.push_back(step.destructive ? "deletes, with no backup, what others put there: " +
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

}  // namespace provision::resources

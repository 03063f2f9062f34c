#include "packages/conda/displaced.hpp"

#include <fmt/core.h>

#include "packages/conda/damage.hpp"
#include "packages/conda/lookup.hpp"
#include "packages/conda/spec.hpp"
#include "packages/conda/tool.hpp"
#include "packages/pip/command.hpp"
#include "packages/pip/user_site.hpp"

namespace provision {
namespace {

bool is_asked_of_pip(const std::string& project, const std::vector<PipTransaction>& pip_steps) {
  return std::ranges::any_of(pip_steps, [&](const PipTransaction& pip) {
    return std::ranges::any_of(pip.requirements, [&](const std::string& text) {
      return PipRequirement::parse(text).name() == project;
    });
  });
}

// Says who asks for a version other than `replacement`, and for which. It is empty if nobody does.
std::string objection_to(const std::string& name, const CondaRecord& replacement,
                         const CondaTransaction& transaction, const Strings& needed,
                         const host::FileView& files) {
  for (const auto& spec : transaction.specs) {
    if (CondaSpec::parse(spec).name() == name && !conda_spec_accepts(spec, replacement)) {
      return "the recipe asks for " + spec;
    }
  }
  const CondaRecords records = read_conda_records(files, transaction.prefix);
  for (const auto& dependant : needed) {
    for (const auto& spec : conda_dependency_specs(files, records.at(dependant))) {
      if (name_in_dependency(spec) == name && !conda_spec_accepts(spec, replacement)) {
        return dependant + " needs " + spec;
      }
    }
  }
  return "";
}

}  // namespace

std::string likely_project_of(const std::string& conda_name) {
  return conda_name == "pytorch" ? "torch" : normalize_python_name(conda_name);
}

Solution find_replaced(const Context& context, const User& user,
                       const CondaTransaction& transaction, const Strings& needed,
                       const std::vector<PipTransaction>& pip_steps, std::vector<Damage>& damages) {
  const ProjectedView files = context.files(user);
  const CondaRecords records = read_conda_records(files, transaction.prefix);
  const SitePackages site(files, {python_of(transaction.prefix)}, user);
  Solution removal;
  for (const auto& name : needed) {
    const CondaRecord& record = records.at(name);
    const std::string project = likely_project_of(name);
    const std::string version = site.version_of(project);
    if (version.empty() || version == record.version || site.is_from_conda(project) ||
        is_asked_of_pip(project, pip_steps) || python_project_of(files, record) != project) {
      continue;
    }
    const std::string objection =
        objection_to(name, {version, record.build}, transaction, needed, files);
    if (!objection.empty()) {
      damages.push_back({{name, record.version, record.version, record.build},
                         {},
                         fmt::format("pip has put {} {} in place of conda's, and {}", project,
                                     version, objection)});
      removal.changes.push_back({project, version});
    }
  }
  return removal;
}

void remove_first(Step& step, Context& context, const Path& prefix, const Solution& removal) {
  const PipTransaction pip{python_of(prefix)};
  const auto commands = solved_pip_arguments(pip, removal, context.tools);
  step.commands.insert(step.commands.begin(), commands.begin(), commands.end());
  step.operations.insert(step.operations.begin(), ChangePackages{pip, removal, true});
  step.destructive = true;
  step.notes.emplace_back("removes what was installed with pip by hand");
  context.projection.unknown.push_back({context.files(step.user).resolve(prefix), cause_of(step)});
}

void plan_for_user_site(Step& step, Context& context, const Path& prefix, const Strings& needed) {
  const ProjectedView files = context.files(step.user);
  std::string coming;
  for (const auto& change : step.packages()) {
    if (change.name == "python" && !change.removes()) {
      coming = series_of(python_build(change.to, change.build));
    }
  }
  if (coming.empty() && !includes(needed, "python")) {
    return;
  }
  const SitePackages site(files, {python_of(prefix)}, step.user);
  PackageNames projects;
  for (const auto& name : needed) {
    if (site.folder_of(likely_project_of(name))) {
      projects.insert(likely_project_of(name));
    }
  }
  plan_for_user_site(step, context, site, projects, coming);
}

}  // namespace provision

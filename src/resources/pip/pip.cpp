#include <fmt/core.h>

#include "resources/conda/conda_tool.hpp"
#include "resources/keys.hpp"
#include "resources/locked.hpp"
#include "resources/pip/pip_lock.hpp"
#include "resources/pip/pip_solver.hpp"

namespace provision::resources {
namespace {

using namespace recipe::shapes;

class PipGoal final : public Goal {
 public:
  explicit PipGoal(PipTransaction transaction) : m_transaction(std::move(transaction)) {}

  void absorb(const Goal& other) override {
    append(m_transaction.requirements,
           dynamic_cast<const PipGoal&>(other).m_transaction.requirements);
  }

  void add_wants(Wants& wants) const override {
    if (!absent) {
      wants.packages = m_transaction;
      wants.origins = {m_transaction.index};
    }
  }

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    const SitePackages site(files, m_transaction, step.user);
    const Path python = files.locate(m_transaction.python);
    context.named.paths.insert(python);
    for (const auto& text : m_transaction.requirements) {
      context.named.add(Effect::Subject::pip_package, python, PipRequirement::parse(text).name());
    }
    compare(step, site);
    const LockedSet* set = locked_set(step, context);
    const Solution locked = set != nullptr ? locked_pip_changes(*set, site) : Solution{};
    if (!step.changes() && locked.changes.empty()) {
      return;
    }
    if (site.is_externally_managed()) {
      throw Error(
          m_transaction.python.str() + " is managed by its distribution, which keeps pip out",
          "use a conda environment or a virtual environment");
    }
    context.require_access(step, site.destination());
    if (set != nullptr) {
      plan_locked(step, context, *set, locked);
    } else {
      plan_solving(step, context, site);
    }
    context.projection.unknown.push_back(
        {files.resolve(site.destination().parent()), cause_of(step)});
  }

 private:
  void plan_locked(Step& step, const Context& context, const LockedSet& set,
                   const Solution& solution) const {
    const auto packages = packages_in(set, solution);
    add_locked(step, packages, solution, context);
    append(step.commands, locked_pip_arguments(m_transaction, packages, k_locked_folder));
    add_packages(step, {m_transaction, solution});
  }

  void plan_solving(Step& step, Context& context, const SitePackages& site) const {
    const ProjectedView files = context.files(step.user);
    const bool exists = files.follow(m_transaction.python).exists();
    const Projection& projection = context.projection;
    step.open_because = context.depth == Depth::solve
                            ? projection.doubt_at(files.resolve(site.destination()))
                            : "pip was not asked";
    if (!exists && step.is_exact() && projection.doubt_at(m_transaction.python).empty()) {
      throw Error(
          fmt::format("there is no Python at {}", context.machine.shown(m_transaction.python)),
          "check the path, or add python to the environment's packages");
    }
    const auto solution =
        context.depth == Depth::solve && exists ? solve(step, context, site) : std::nullopt;
    if (!solution && step.is_exact()) {
      step.open_because = exists ? "only pip 22.2 and later can tell what they would do"
                                 : "its Python does not exist yet";
    }
    step.commands.push_back(pip_arguments(
        m_transaction, solution && step.is_exact() ? &*solution : nullptr, context.bench));
    add_packages(step, {m_transaction, solution.value_or(Solution{})});
  }

  void compare(Step& step, const SitePackages& site) const {
    std::vector<PipRequirement> requirements;
    for (const auto& text : m_transaction.requirements) {
      const PipRequirement& requirement = requirements.emplace_back(PipRequirement::parse(text));
      const std::string version = site.version_of(requirement.name());
      if (site.meets(requirement) != absent) {
        continue;
      }
      if (absent) {
        step.found(Action::remove, requirement.name() + " is installed");
      } else if (version.empty()) {
        step.found(Action::create, requirement.name() + " is not installed");
      } else {
        step.found(Action::change,
                   fmt::format("{} is {}, which is not {}", requirement.name(), version, text));
      }
    }
    for (const auto& name : absent ? Strings{} : site.missing_dependencies(requirements)) {
      step.found(Action::change, fmt::format("the dependency {} is not installed", name));
    }
  }

  std::optional<Solution> solve(Step& step, Context& context, const SitePackages& site) const {
    try {
      return solve_pip(m_transaction, site, step.user, context);
    } catch (const Error& error) {
      if (step.is_exact() || host::interrupted()) {
        throw;
      }
      step.notes.push_back(std::string("as things stand, ") + error.what());
      return std::nullopt;
    }
  }

  PipTransaction m_transaction;
};

Goals pip_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Path python = keys.has("env") ? python_of(conda_prefix(keys["env"], resource, setting))
                                      : path_of(keys["python"], resource, machine);
  const Path prefix = prefix_of(python);
  if (keys.has("env") && !resource.is_absent()) {
    require_conda_environment(prefix, keys["env"], setting);
  }
  const PipTransaction transaction{python, keys["packages"].texts(), keys["index"].text,
                                   keys["user"].flag() == true, resource.is_absent()};
  const bool named = keys.has("env") && keys["env"].text.find_first_of("/\\") == std::string::npos;
  auto goal = std::make_unique<PipGoal>(transaction);
  goal->outline.title =
      "pip packages in " +
      (named ? keys["env"].text : machine.shown(keys.has("env") ? prefix : python));
  goal->outline.user = named ? machine.user.value_or(machine.self) : machine.actor_for(python);
  if (transaction.user_site) {
    goal->outline.user = machine.target_user();
  }
  for (const auto& text : transaction.requirements) {
    goal->claims.push_back(python_package_claim(PipRequirement::parse(text).name(),
                                                keys.has("env") ? prefix : python));
  }
  goal->provides = goal->claims;
  goal->places = {python};
  goal->batch = fmt::format("pip {} {} {} {}", python.str(), transaction.index,
                            transaction.user_site, transaction.absent);
  return only(std::move(goal));
}

void check_requirement(const std::string& text) {
  if (!PipRequirement::parse(text).marker().empty()) {
    throw Error("a requirement here takes no marker",
                "use `when` to limit the resource to some machines");
  }
}

}  // namespace

Kind pip_kind() {
  return {"pip",
          "Python packages, installed with pip.",
          record(
              {
                  key("env", text(), "A conda environment's name or prefix."),
                  key("python", text(), "An interpreter's path, in place of env."),
                  required("packages", one_or_list(text(check_requirement)),
                           "Requirements, such as numpy<2."),
                  key("index", url_shape(), "An index in place of PyPI."),
                  key("user", flag(), "Installs in the user's site folder."),
              },
              {one_of({"env", "python"}), apart({"env", "python"})}),
          {"env", "python"},
          pip_goals,
          true,
          true};
}

}  // namespace provision::resources

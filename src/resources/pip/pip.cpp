#include <fmt/core.h>

#include "fetch/url.hpp"
#include "resources/conda/conda_tool.hpp"
#include "resources/damage.hpp"
#include "resources/keys.hpp"
#include "resources/locked.hpp"
#include "resources/pip/markers.hpp"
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
      append(wants.origins, m_transaction.extra_indexes);
      append(wants.origins, m_transaction.find_links);
    }
  }

  void plan(Step& step, Context& context) const override {
    PipGoal needed(what_applies(step, context));
    needed.absent = absent;
    needed.plan_requirements(step, context);
  }

 private:
  // Without its Python, a marker on the version is left to pip.
  PipTransaction what_applies(const Step& step, Context& context) const {
    PipTransaction transaction = m_transaction;
    std::optional<std::string> python;
    std::erase_if(transaction.requirements, [&](const std::string& text) {
      if (!contains(text, ";")) {
        return false;
      }
      python = python ? python : version_of_python(context.files(step.user), transaction.python);
      const auto holds = marker_holds(PipRequirement::parse(text), context.machine.facts, *python);
      if (!holds && !python->empty()) {
        context.warnings.push_back("this is left out, as its marker cannot be judged: " + text);
      }
      return !holds.value_or(python->empty());
    });
    return transaction;
  }

  void plan_requirements(Step& step, Context& context) const {
    const ProjectedView files = context.files(step.user);
    const SitePackages site(files, m_transaction, step.user);
    const Path python = files.locate(m_transaction.python);
    context.named.paths.insert(python);
    for (const auto& text : m_transaction.requirements) {
      context.named.add(Effect::Subject::pip_package, python, PipRequirement::parse(text).name());
    }
    compare(step, site);
    const Needed needed = absent ? Needed{} : needed_in(site, files, context.machine.facts);
    for (const auto& name : needed.missing) {
      step.found(Action::change, fmt::format("the dependency {} is not installed", name));
    }
    const auto damages = context.machine.deep && !site.is_externally_managed()
                             ? damage_of(needed.installed, site, files)
                             : std::vector<Damage>{};
    plan_changes(step, context, site);
    add_reinstall(step, context, m_transaction, damages, site.destination());
  }

  [[nodiscard]] Needed needed_in(const SitePackages& site, const host::FileView& files,
                                 const Facts& facts) const {
    std::vector<PipRequirement> requirements;
    for (const auto& text : m_transaction.requirements) {
      requirements.push_back(PipRequirement::parse(text));
    }
    const std::string python = version_of_python(files, m_transaction.python);
    return site.needed_by(requirements, [&](const PipRequirement& needed, const Strings& extras) {
      const auto holds = [&](const std::string& extra) {
        return marker_holds(needed, facts, python, extra) == true;
      };
      return extras.empty() ? holds("") : std::ranges::any_of(extras, holds);
    });
  }

  static std::vector<Damage> damage_of(const Strings& names, const SitePackages& site,
                                       const host::FileView& files) {
    std::vector<Damage> damages;
    for (const auto& name : names) {
      if (const auto lost = site.is_from_an_index(name) ? first_missing(site.files_of(name), files)
                                                        : std::nullopt) {
        damages.push_back({{name, site.version_of(name), site.version_of(name)}, *lost});
      }
    }
    return damages;
  }

  void plan_changes(Step& step, Context& context, const SitePackages& site) const {
    const ProjectedView files = context.files(step.user);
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

  [[nodiscard]] bool is_asked_for(const std::string& name) const {
    return std::ranges::any_of(m_transaction.requirements, [&](const std::string& text) {
      return PipRequirement::parse(text).name() == name;
    });
  }

  void compare(Step& step, const SitePackages& site) const {
    for (const auto& text : absent ? Strings{} : m_transaction.constraints) {
      if (const auto bound = PipRequirement::parse(text);
          bound.marker().empty() && is_asked_for(bound.name()) &&
          !site.version_of(bound.name()).empty() && !site.meets(bound)) {
        step.found(Action::change, fmt::format("{} is {}, which is not {}", bound.name(),
                                               site.version_of(bound.name()), text));
      }
    }
    for (const auto& text : m_transaction.requirements) {
      const PipRequirement requirement = PipRequirement::parse(text);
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
  }

  std::optional<Solution> solve(Step& step, Context& context, const SitePackages& site) const {
    try {
      return solve_pip(m_transaction, site, step.user, context, Sizes::asked);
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

PipTransaction transaction_of(const Resource& resource, const Path& python) {
  const Value& keys = resource.keys;
  PipTransaction transaction{.python = python,
                             .requirements = keys["packages"].texts(),
                             .index = keys["index"].text,
                             .user_site = keys["user"].flag() == true,
                             .absent = resource.is_absent(),
                             .extra_indexes = keys["extra_indexes"].texts(),
                             .constraints = keys["constraints"].texts(),
                             .options = keys["options"].texts()};
  for (const auto& place : keys["find_links"].texts()) {
    transaction.find_links.push_back(
        contains(place, "://") ? place : fetch::file_url(resource.folder.at(place)));
  }
  for (const auto& project : keys["hashes"].items) {
    append(transaction.hashes[normalize_python_name(project.key)], project.texts());
  }
  for (const auto& item : keys["packages"].each()) {
    const std::string name = PipRequirement::parse(item.text).name();
    if (!transaction.hashes.empty() && !transaction.hashes.contains(name)) {
      throw Error(fmt::format("'hashes' has none for {}", name),
                  "pip takes hashes for all packages and their dependencies, or for none",
                  item.position);
    }
  }
  return transaction;
}

// Resources share a run of pip only where all but their requirements agree.
std::string batch_of(const PipTransaction& transaction) {
  Strings more;
  for (const Strings* list : {&transaction.extra_indexes, &transaction.find_links,
                              &transaction.constraints, &transaction.options}) {
    more.push_back(join(*list, " "));
  }
  for (const auto& [name, hashes] : transaction.hashes) {
    more.push_back(name + " " + join(hashes, " "));
  }
  return fmt::format("pip {} {} {} {}|{}", transaction.python.str(), transaction.index,
                     transaction.user_site, transaction.absent, join(more, "|"));
}

Goals pip_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Path python = keys.has("env") ? python_of(conda_prefix(keys["env"], resource, setting))
                                      : path_of(keys["python"], resource, machine);
  const Path prefix = prefix_of(python);
  if (keys.has("env") && !resource.is_absent()) {
    require_conda_environment(prefix, keys["env"], setting);
  }
  const PipTransaction transaction = transaction_of(resource, python);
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
    if (const auto requirement = PipRequirement::parse(text);
        marker_holds(requirement, machine.facts, "") != false) {
      goal->claims.push_back(
          python_package_claim(requirement.name(), keys.has("env") ? prefix : python));
    }
  }
  goal->provides = goal->claims;
  goal->places = {python};
  goal->batch = batch_of(transaction);
  return only(std::move(goal));
}

void check_requirement(const std::string& text) {
  PipRequirement::parse(text);
}

void check_constraint(const std::string& text) {
  if (!PipRequirement::parse(text).extras().empty()) {
    throw Error("a constraint takes no extras", "leave out what is in brackets");
  }
}

void check_place(const std::string& text) {
  if (contains(text, "://")) {
    url_shape().check(text);
  }
}

void check_option(const std::string& text) {
  const Strings known{"--pre",        "--no-index",     "--prefer-binary",
                      "--no-binary=", "--only-binary=", "--trusted-host="};
  const size_t end = std::min(text.find('='), text.size() - 1) + 1;
  if (!includes(known, text.substr(0, end)) ||
      (contains(text, "=") && !is_word(text.substr(end), "._-,:[]"))) {
    throw Error(fmt::format("'{}' is not an option that pip is given here", text),
                "choose from: " + join(known, ", "));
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
                  key("extra_indexes", one_or_list(url_shape()), "More indexes, of equal rank."),
                  key("find_links", one_or_list(text(check_place)),
                      "Pages or folders that hold packages."),
                  key("constraints", list(text(check_constraint)),
                      "Bounds on packages, which do not ask for them."),
                  key("hashes", map(one_or_list(sha256_shape()), word("a project's name", "._-")),
                      "Project to the SHA-256 of each file that may be installed."),
                  key("options", list(text(check_option)), "Of pip's, such as --pre."),
                  key("user", flag(), "Installs in the user's site folder."),
              },
              {one_of({"env", "python"}), apart({"env", "python"})}),
          {"env", "python"},
          pip_goals,
          true,
          true};
}

}  // namespace provision::resources

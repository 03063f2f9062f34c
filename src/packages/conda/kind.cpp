#include "packages/conda/kind.hpp"

#include <fmt/core.h>

#include "engine/files/archive_goal.hpp"
#include "engine/files/file_goal.hpp"
#include "engine/files/file_planner.hpp"
#include "engine/keys.hpp"
#include "engine/locked.hpp"
#include "host/windows_settings.hpp"
#include "packages/conda/carry_over.hpp"
#include "packages/conda/damage.hpp"
#include "packages/conda/displaced.hpp"
#include "packages/conda/lock.hpp"
#include "packages/conda/solver.hpp"
#include "packages/conda/spec.hpp"
#include "packages/conda/tool.hpp"
#include "packages/conda/undo.hpp"
#include "packages/conda/windows_finder.hpp"
#include "packages/kinds.hpp"
#include "packages/pip/site_packages.hpp"
#include "packages/python/environment.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

// jupyterlab 4.6's longest path has 256 characters below a root of 25, and Windows allows 259.
constexpr size_t k_longest_root = 28;

class CondaGoal final : public Goal {
 public:
  explicit CondaGoal(CondaTransaction transaction) : m_transaction(std::move(transaction)) {}

  std::vector<PipTransaction> pip_steps;  // These are the recipe's steps in this environment.

  void add_wants(Wants& wants) const override {
    if (!absent) {
      wants.packages = m_transaction;
      wants.origins = m_transaction.channels;
    }
  }

  void plan(Step& step, Context& context) const override {
    const ProjectedView files = context.files(step.user);
    const Path& prefix = m_transaction.prefix;
    const bool exists = is_conda_environment(files, prefix);
    const FileType type = files.follow(prefix).type;
    if (!exists && type != FileType::missing &&
        (type != FileType::directory || !files.list(prefix).empty())) {
      throw Error(context.machine.shown(prefix) + " is in the way, and is not a conda environment",
                  "move it away, or name another environment");
    }
    context.named.paths.insert(files.resolve(prefix));
    for (const auto& spec : m_transaction.specs) {
      context.named.add(subjects::k_conda_package, files.resolve(prefix),
                        CondaSpec::parse(spec).name());
    }
    if (absent) {
      if (exists) {
        if (context.depth == Depth::solve) {
          require_unfrozen(files, prefix, context.machine);
        }
        FilePlanner(step, context)
            .want(RemovePath{files.resolve(prefix), RemovePath::Extent::tree});
      }
      return;
    }
    if (!exists) {
      step.found(Action::create, context.machine.shown(prefix) + " does not exist");
      plan_changes(step, context, m_transaction, false);
      plan_for_user_site(step, context, prefix, {});
      return;
    }
    CondaTransaction transaction = m_transaction;
    const CondaRecords records = read_conda_records(files, prefix);
    const Strings needed = compare(step, files, records, transaction);
    auto damages = conda_damage(files, prefix, records, needed, context.machine.deep);
    const Solution of_pip =
        find_replaced(context, step.user, transaction, needed, pip_steps, damages);
    look_for_python(step, context, records);
    plan_changes(step, context, transaction, true);
    add_reinstall(step, context, transaction, damages, prefix);
    if (!of_pip.changes.empty()) {
      remove_first(step, context, prefix, of_pip);
    }
    guard_users_work(step, context);
    plan_for_user_site(step, context, prefix, needed);
    if (step.changes() && context.depth == Depth::solve) {
      require_unfrozen(files, prefix, context.machine);
    }
  }

 private:
  void plan_changes(Step& step, Context& context, CondaTransaction transaction, bool exists) const {
    Solution solution = plan_locked(step, context, exists);
    if (!step.changes()) {
      return;
    }
    const ProjectedView files = context.files(step.user);
    const Path& prefix = transaction.prefix;
    const FileType type = files.follow(prefix).type;
    FilePlanner planner(step, context);
    planner.make_folders(files.resolve(prefix).parent());
    context.require_access(step, prefix);
    warn_of_long_paths(context);
    if (solution.changes.empty()) {
      const bool solves = context.depth == Depth::solve;
      step.open_because = solves ? context.projection.doubt_at(prefix) : "conda was not asked";
      const bool awaits_repair =
          exists && solves && !step.is_exact() && has_cut_record(context, step.user);
      solution = solves && !awaits_repair && !is_frozen(files, prefix)
                     ? solve_conda(transaction, exists, step.user, context)
                     : Solution{};
      step.commands.push_back(conda_arguments(transaction, exists, context.tools));
    }
    step.notes.push_back("asks for " + join(transaction.specs, ", "));
    for (const auto& change : solution.changes) {
      step.destructive = step.destructive || change.removes();
    }
    add_carry_over(step, context, transaction, solution, {.steps = pip_steps});
    add_packages(step, {transaction, solution});
    if (type == FileType::missing) {
      planner.project(files.resolve(prefix),
                      {{FileType::directory, k_folder_mode, step.user.uid, step.user.gid}});
    }
    context.projection.unknown.push_back({files.resolve(prefix), cause_of(step)});
  }

  void warn_of_long_paths(Context& context) const {
    const CondaTool& tool = m_transaction.tool;
    if (context.depth == Depth::solve && tool.is_mamba && host::limits_path_length() &&
        tool.root.str().size() > k_longest_root) {
      add_once(context.warnings,
               fmt::format("large packages may pass Windows's limit on a path below {}; set "
                           "LongPathsEnabled, or MAMBA_ROOT_PREFIX to a shorter folder",
                           tool.root.str()));
    }
  }

  // The solver cannot read such an environment until an earlier step has repaired it.
  [[nodiscard]] bool has_cut_record(const Context& context, const User& user) const {
    const host::FileView& files = context.machine.files(user);
    return std::ranges::any_of(read_conda_records(files, m_transaction.prefix),
                               [&](const auto& each) { return !is_readable(files, each.second); });
  }

  void look_for_python(Step& step, const Context& context, const CondaRecords& records) const {
    const ProjectedView files = context.files(step.user);
    const Path& prefix = m_transaction.prefix;
    if (files.follow(python_of(prefix)).exists()) {
      return;
    }
    const auto python = records.find("python");
    if (python == records.end() || !includes(conda_files(files, python->second),
                                             prefix.is_windows() ? "python.exe" : "bin/python")) {
      return;
    }
    const std::string lack = context.machine.shown(python_of(prefix)) + " is missing";
    // mamba refuses to touch an environment whose Python does not start.
    if (context.depth == Depth::solve) {
      throw Error(lack, "put it back, or move the environment away so that it is made anew");
    }
    step.found(Action::change, lack);
  }

  // The solution is empty unless a lock has something to install.
  Solution plan_locked(Step& step, const Context& context, bool exists) const {
    const LockedSet* set = locked_set(step, context);
    if (set == nullptr) {
      return {};
    }
    Solution solution = locked_conda_changes(*set, context.files(step.user), m_transaction.prefix);
    if (!solution.changes.empty()) {
      add_locked(step, packages_in(*set, solution), solution, context);
      append(step.commands, locked_conda_arguments(m_transaction, solution, exists));
    }
    return solution;
  }

  // Missing dependencies join the request: a solver does not look at what it is not asked about.
  // Returns the installed packages that the request needs.
  static Strings compare(Step& step, const host::FileView& files, const CondaRecords& records,
                         CondaTransaction& transaction) {
    Strings names;
    for (const auto& text : transaction.specs) {
      const CondaSpec spec = CondaSpec::parse(text);
      names.push_back(spec.name());
      const auto found = records.find(spec.name());
      if (found == records.end()) {
        step.found(Action::change, spec.name() + " is not installed");
      } else if (!spec.matches(Version::parse(Scheme::conda, found->second.version),
                               found->second.build)) {
        step.found(Action::change, fmt::format("{} is {} {}, which is not {}", spec.name(),
                                               found->second.version, found->second.build, text));
      }
    }
    const Needed needed = needed_conda_packages(files, records, names);
    for (const auto& name : needed.missing) {
      step.found(Action::change, fmt::format("the dependency {} is not installed", name));
      transaction.specs.push_back(name);
    }
    return needed.installed;
  }

  CondaTransaction m_transaction;
};

std::string activation_of(const CondaTransaction& transaction, const Machine& machine) {
  const std::string login = machine.user ? (Path() / machine.user->shell).name() : "";
  const CondaTool& tool = transaction.tool;
  const Path& prefix = transaction.prefix;
  const std::string name = prefix.parent() == tool.root / "envs" ? prefix.name() : prefix.str();
  if (machine.facts.is_windows()) {
    return windows_activation(tool, name);
  }
  return fmt::format("{} && {} activate {}", shell_hook(tool, login == "fish" ? "fish" : "posix"),
                     tool.program.name(), login == "fish" ? quote_fish(name) : quote_sh(name));
}

// Several environments share one micromamba and the same start-up blocks, so the first adds them.
void add_goal_once(Goals& goals, std::unique_ptr<Goal> goal, const std::string& id,
                   const Setting& setting) {
  if (!setting.claimed.contains(goal->claims.front())) {
    goal->outline.id = id;
    goals.push_back(std::move(goal));
  }
}

void add_bootstrap(Goals& goals, const CondaTool& tool, const User& user, const Setting& setting) {
  if (!tool.bootstrap) {
    return;
  }
  for (const auto& unpack : bootstrap_archives(*tool.bootstrap, tool.program)) {
    const Path file = unpack.layout.destination / unpack.layout.include.front();
    const bool is_program = file == tool.program;
    auto goal = archive_goal(unpack, user, setting.machine);
    goal->outline.title = is_program ? "micromamba at " + setting.machine.shown(tool.program)
                                     : "the Visual C++ runtime for micromamba";
    goal->outline.notes = {"no conda, mamba or micromamba was found"};
    goal->claims = {file_claim(file)};
    goal->provides = {file_claim(tool.program)};
    goal->places = {file};
    goal->folder.reset();
    goal->overlap = Overlap::environment;
    add_goal_once(goals, std::move(goal), is_program ? "micromamba" : "micromamba-runtime",
                  setting);
  }
}

void add_shell_init(Goals& goals, const CondaTool& tool, const std::string& shell,
                    const Setting& setting) {
  const Machine& machine = setting.machine;
  const User& user = machine.target_user();
  const Path file = user.home / (shell == "fish" ? ".config/fish/config.fish" : "." + shell + "rc");
  if (has_own_conda_block(read_editable(machine.files(user), file).value_or(""))) {
    return;
  }
  // A start-up file may be shared with machines that lack the tool.
  if (shell == "fish") {
    auto goal = std::make_unique<FileGoal>("conda's start-up for fish", user);
    goal->add_file(file.parent() / k_fish_init,
                   fmt::format("{}if test -x {}\n    {}\nend\n", k_written_by,
                               quote_fish(tool.program.str()), shell_hook(tool, shell)),
                   false);
    add_goal_once(goals, std::move(goal), shell, setting);
  } else {
    const Block block{.name = "conda-" + shell,
                      .content = fmt::format("if [ -x {} ]; then\n  {}\nfi\n",
                                             quote_sh(tool.program.str()), shell_hook(tool, shell)),
                      .for_shell = true};
    add_goal_once(goals, block_goal(file, {{block}}, {}, machine), shell, setting);
  }
}

Goals conda_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const Path prefix = conda_prefix(keys[keys.has("name") ? "name" : "prefix"], resource, setting);
  const User user =
      keys.has("name") ? machine.user.value_or(machine.self) : machine.actor_for(prefix);
  CondaTransaction transaction{
      conda_tool_for(user, setting), prefix,
      keys.has("channels") ? keys["channels"].texts() : Strings{"conda-forge"},
      keys["packages"].texts(), keys["cuda"].text};
  Claims claims{conda_claim(prefix)};
  for (const auto& text : transaction.specs) {
    const CondaSpec spec = CondaSpec::parse(text);
    claims.push_back(python_package_claim(spec.name(), prefix));
    if (!spec.channel().empty() && !includes(transaction.channels, spec.channel())) {
      transaction.channels.push_back(spec.channel());
    }
  }

  Goals goals;
  auto goal = std::make_unique<CondaGoal>(transaction);
  goal->outline.title = "conda environment " + keys["name"].text_or(machine.shown(prefix));
  goal->outline.user = user;
  goal->claims = claims;
  goal->provides = {conda_claim(prefix)};
  goal->needs = {file_claim(transaction.tool.program)};
  goal->places = {prefix};
  goal->folder = prefix;
  goal->fills_folder = true;
  goal->overlap = Overlap::environment;
  if (resource.is_absent()) {
    return only(std::move(goal));
  }
  goal->outline.activation = activation_of(transaction, machine);
  add_bootstrap(goals, transaction.tool, user, setting);
  goals.push_back(std::move(goal));
  for (const auto& shell : keys["shell_init"].texts()) {
    add_shell_init(goals, transaction.tool, shell, setting);
  }
  return goals;
}

void check_channel(const std::string& channel) {
  if (contains(channel, "://")) {
    url_shape().check(channel);
  } else {
    word("a channel", "./_-").check(channel);
  }
}

}  // namespace

void tell_conda_of_pip_steps(const Goals& goals) {
  for (const auto& goal : goals) {
    auto* environment = dynamic_cast<CondaGoal*>(goal.get());
    for (size_t i = 0; environment != nullptr && i < goals.size(); ++i) {
      const Wants wants = goals[i]->outline.kind == "pip" ? goals[i]->wants() : Wants{};
      const auto* pip = wants.packages ? wants.packages->get_if<PipTransaction>() : nullptr;
      if (pip != nullptr && !pip->user_site && environment->folder == prefix_of(pip->python)) {
        environment->pip_steps.push_back(*pip);
      }
    }
  }
}

Kind conda_env_kind() {
  Kind kind{
      "conda_env",
      "A conda environment.",
      record(
          {
              key("name", word("an environment's name", "._+-"), "Its name."),
              key("prefix", text(), "Its folder, in place of a name."),
              key("channels", one_or_list(text(check_channel)),
                  "Default: conda-forge. No other is consulted."),
              key("packages", list(text([](const std::string& spec) { CondaSpec::parse(spec); })),
                  "conda specifications, such as python=3.11."),
              key("cuda",
                  text([](const std::string& version) { Version::parse(Scheme::dotted, version); }),
                  "The driver's CUDA version to solve for, whether or not a driver is visible."),
              key("shell_init", shells_shape(), "Shells that get conda's start-up block."),
          },
          {one_of({"name", "prefix"}), apart({"name", "prefix"})}),
      {"name", "prefix"},
      conda_goals};
  kind.has_binary_files = true;
  kind.only_on_linux = {{"shell_init", "apply prints the command that activates it; remove it"}};
  return kind;
}

}  // namespace provision

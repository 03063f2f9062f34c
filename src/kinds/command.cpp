#include "kinds/command.hpp"

#include <fmt/core.h>

#include "engine/change_record.hpp"
#include "engine/commands.hpp"
#include "engine/keys.hpp"
#include "engine/windows_variables.hpp"
#include "kinds/kinds.hpp"
#include "util/quote.hpp"

namespace provision {
namespace {

using namespace recipe::shapes;

RunCommand as_locked(RunCommand run, const Context& context) {
  if (run.installer && !run.installer->sha256 && context.lock != nullptr) {
    const auto locked = context.lock->file_at(run.installer->url);
    run.installer->sha256 = locked ? std::optional(locked->sha256) : std::nullopt;
  }
  return run;
}

class CommandGoal final : public Goal {
 public:
  explicit CommandGoal(RunCommand run) : m_run(std::move(run)) { looks_again = true; }

  void add_wants(Wants& wants) const override {
    if (const auto& installer = m_run.installer; installer && installer->sha256) {
      wants.files.push_back({installer->url, *installer->sha256});
    } else if (installer) {
      wants.unhashed.push_back(installer->url);
    }
  }

  void plan(Step& step, Context& context) const override {
    const Guard& guard = m_run.guard;
    if (const auto change = unanswered_change(step, context)) {
      step.found(Action::run, change->finding);
      step.open_because = change->doubt;
      RunCommand run = m_run;
      run.guard = {};
      add_run(step, run, context);
    } else if (guard.creates || guard.installed || !guard.unless.empty()) {
      plan_by_guard(step, context);
    }
  }

 private:
  void plan_by_guard(Step& step, Context& context) const {
    const ProjectedView files = context.files(step.user);
    RunCommand run = as_locked(m_run, context);
    const Guard& guard = m_run.guard;
    if (context.depth == Depth::preview) {
      run.guard.unless.clear();
    } else if ((guard.creates || guard.installed) && context.state.is_unfinished(step.id)) {
      run.guard.creates.reset();
      run.guard.installed.reset();
      step.found(Action::run, "an earlier run began it and did not finish");
    }
    if (!guard.unless.empty()) {
      step.notes.push_back("planning runs its guard: " + command_line(guard.unless));
    }
    if (is_guarded(run, step.user, files, context.tools)) {
      step.action = Action::none;
      step.findings.clear();
      if (const Step* cause = what_may_break_guard(step, context)) {
        step.found(Action::run, "its guard passes now, but may fail after " + cause_of(*cause));
        step.open_because = "its guard is run again first, and it runs only if that fails";
        step.is_met_now = true;
        add_run(step, run, context);
      }
      return;
    }
    if (run.guard.installed) {
      if (auto why = missing_program(*run.guard.installed, context.machine.registry());
          !why.empty()) {
        step.found(Action::run, std::move(why));
      }
      if (!context.projection.command.empty()) {
        step.open_because = context.projection.command + " comes first, and may install it";
      }
    }
    if (run.guard.creates && !files.inspect(*run.guard.creates).exists()) {
      step.found(Action::run, context.machine.shown(*run.guard.creates) + " is missing");
      step.open_because = context.projection.doubt_at(files.locate(*run.guard.creates));
    }
    if (!guard.unless.empty()) {
      step.found(Action::run,
                 context.depth == Depth::preview ? "a preview runs no guard" : "its guard fails");
      if (!context.projection.files.empty() || !context.projection.unknown.empty() ||
          !context.projection.command.empty()) {
        step.open_because = "earlier steps may meet its guard, which is run again first";
      }
    }
    add_run(step, run, context);
  }

  // Returns an earlier step of this plan that may make the guard fail. `check` gets none, since it
  // asks only how the machine is now.
  [[nodiscard]] const Step* what_may_break_guard(const Step& step, const Context& context) const {
    const Guard& guard = m_run.guard;
    if (context.depth != Depth::solve || m_run.installer) {
      return nullptr;
    }
    const ProjectedView files = context.files(step.user);
    const bool is_there = guard.creates && files.inspect(*guard.creates).exists();
    const auto filler =
        is_there ? context.projection.unknown_at(files.locate(*guard.creates)) : std::nullopt;
    if (is_there && !filler) {
      return nullptr;
    }
    const Step* cause = nullptr;
    for (const Step& earlier : context.earlier) {
      // An existing file can vanish unforeseen only when a package is replaced or removed.
      const bool may_break =
          earlier.changes() &&
          (!is_there || (filler == cause_of(earlier) &&
                         std::ranges::any_of(earlier.packages(), [](const PackageChange& change) {
                           return !change.from.empty();
                         })));
      if (may_break && (cause == nullptr || includes(step.waits_for, earlier.id))) {
        cause = &earlier;
      }
    }
    return cause;
  }

  void add_run(Step& step, const RunCommand& run, Context& context) const {
    // On Windows, an elevated terminal still runs as the target user.
    step.needs_root = step.needs_root || (step.user.is_root() && !is_for_target(context.machine) &&
                                          !context.machine.facts.is_windows());
    if (run.installer) {
      require_file(*run.installer, step, context);
      step.sizes_known = false;
    }
    step.reversible = false;
    step.commands.push_back(run.command.arguments);
    step.operations.emplace_back(run);
    context.projection.command = cause_of(step);
    if (m_run.guard.creates) {
      context.projection.unknown.push_back(
          {context.files(step.user).locate(*m_run.guard.creates), cause_of(step)});
    }
  }

  static void require_file(const Installer& installer, Step& step, const Context& context) {
    if (installer.sha256) {
      context.require_download(step, {installer.url, *installer.sha256});
    } else if (context.depth == Depth::solve &&
               !host::Files()
                    .inspect(context.downloader.cache().unchecked_place_of(installer.url))
                    .exists()) {
      step.download_bytes += context.downloader.size_of(installer.url).value_or(0);
    }
  }

  [[nodiscard]] bool is_for_target(const Machine& machine) const {
    return m_run.guard.creates && machine.is_in_home(*m_run.guard.creates) &&
           machine.target_user().is_root();
  }

  RunCommand m_run;
};

Strings arguments_of(const Value& list, const Resource& resource, const Machine& machine) {
  Strings arguments;
  for (const auto& item : list.items) {
    const bool beside_recipe =
        arguments.empty() && item.text.starts_with('.') &&
        (contains(item.text, "/") || (machine.facts.is_windows() && contains(item.text, "\\"))) &&
        !resource.keys.has("directory");
    arguments.push_back(beside_recipe ? path_of(item, resource, machine).str()
                                      : with_home(item.text, machine));
  }
  if (list.is_set() && arguments.front().empty()) {
    throw Error("the program's name is empty", "start the list with the program", list.position);
  }
  return arguments;
}

Goals command_goals(const Resource& resource, Setting& setting) {
  const Machine& machine = setting.machine;
  const Value& keys = resource.keys;
  const RunCommand run{{arguments_of(keys["run"], resource, machine)},
                       {std::nullopt, arguments_of(keys["unless"], resource, machine)}};
  auto goal = command_goal(run, "command " + keys["id"].text_or(keys["run"].items.front().text),
                           resource, machine);
  goal->on_change = keys["on_change"].each();
  return only(std::move(goal));
}

}  // namespace

std::unique_ptr<Goal> command_goal(RunCommand run, std::string title, const Resource& resource,
                                   const Machine& machine) {
  const Value& keys = resource.keys;
  if (machine.facts.is_windows() && is_batch_file(run.command.arguments.front()) &&
      join(run.command.arguments, "").find_first_of("%\r\n") != std::string::npos) {
    throw Error("a batch file's arguments cannot hold a % or a line break",
                "write the value out, or let the batch file read the variable");
  }
  if (keys.has("creates")) {
    run.guard.creates = path_of(keys["creates"], resource, machine);
  }
  if (keys.has("directory")) {
    run.command.directory = path_of(keys["directory"], resource, machine);
  }
  if (const auto seconds = parse_number(keys["timeout"].text)) {
    run.command.time_limit = std::chrono::seconds(*seconds);
  }
  for (const auto& variable : keys["environment"].items) {
    run.command.environment[variable.key] = variable.text;
  }

  auto goal = std::make_unique<CommandGoal>(run);
  Step& step = goal->outline;
  step.title = std::move(title);
  step.shows_output = true;
  step.user = run.guard.creates ? machine.actor_for(*run.guard.creates) : machine.self;
  if (keys.has("as")) {
    step.user = keys["as"].text == "user" ? machine.target_user() : machine.self;
    step.needs_root = keys["as"].text == "root";
  }
  if (run.guard.creates) {
    goal->places = {*run.guard.creates};
    goal->folder = run.guard.creates;
    goal->fills_folder = true;
  }
  if (run.command.directory) {
    goal->places.push_back(*run.command.directory);
  }
  return goal;
}

Kind command_kind() {
  return {
      "command",
      "A program to run, with a guard that says when there is nothing to do.",
      record(
          {
              required("run", arguments(), "The program and its arguments. No shell is involved."),
              key("creates", text(), "A path that it makes."),
              key("unless", arguments(), "A command that exits 0 when there is nothing to do."),
              on_change_key("It runs"),
              key("directory", text(), "Where it runs. Default: /."),
              key("environment", map(any_text(), variable_name_shape()), "Variables for it."),
              key("timeout", number(), "Its time limit in seconds. Default: 3600."),
              key("as", choice({"user", "root"}), "Who runs it: the target user, or root."),
          },
          {one_of({"on_change", "creates", "unless"})}),
      {"creates", "run"},
      command_goals,
      false};
}

}  // namespace provision

#include "engine/posix/fake_machine.hpp"

#include <fmt/core.h>

#include "engine/plan/order.hpp"
#include "engine/run/preflight.hpp"
#include "engine/run/runs.hpp"

namespace provision {
namespace {

Machine machine_on(const host::Files& files) {
  for (const char* folder : {"/etc", "/home", "/srv"}) {
    files.make_folders(Path(folder));
  }
  files.make_folders(Path("/tmp"), {Mode{01777}});
  files.make_folders(Path("/home/alice"), {k_private_folder_mode, 1000, 1000});
  files.write(Path("/etc/passwd"), "alice:x:1000:1000::/home/alice:/bin/sh\n");
  Machine machine(files);
  machine.facts.family = "linux";
  machine.accounts = host::Accounts(files);
  machine.self = machine.accounts.find_user("root").value();
  machine.user = machine.accounts.find_user("alice");
  machine.set_files(files);
  return machine;
}

void add_to_snapshot(Snapshot& snapshot, const host::Files& files, const Path& path) {
  const FileState state = files.inspect(path);
  snapshot[path.str()] =
      fmt::format("{} {}:{} {}", state.mode.str(), state.uid, state.gid,
                  state.type == FileType::regular ? *files.read(path) : state.link_target);
  for (const auto& name : state.type == FileType::directory ? files.list(path) : Strings{}) {
    add_to_snapshot(snapshot, files, path / name);
  }
}

Effects effects_of(const std::vector<Run>& runs) {
  Effects effects;
  for (const auto& run : runs) {
    for (const auto& step : run.steps) {
      append(effects, step.effects);
    }
  }
  return merged(effects);
}

Strings names_of(const Effects& effects) {
  Strings names;
  for (const auto& effect : effects) {
    names.push_back(effect.name.empty() ? effect.place.str() : effect.name);
  }
  return names;
}

}  // namespace

FakeMachine::FakeMachine() : machine(machine_on(files)) {}

Report FakeMachine::apply(const std::string& recipe, Goals goals) {
  LedgerFile ledger_file(state);
  repair(ledger_file);
  goals = order(std::move(goals));
  plan = make_plan(goals, m_services, Depth::solve);
  Report report = run(ledger_file, goals, {.command = "apply", .recipe = recipe});
  if (Ledger& ledger = ledger_file.ledger; report.failure.empty()) {
    share(ledger, recipe, {plan.named, {}, ledger, m_services}, ledger.through);
  }
  ledger_file.save();
  return report;
}

Report FakeMachine::remove(const std::string& recipe) {
  LedgerFile ledger_file(state);
  repair(ledger_file);
  Ledger& ledger = ledger_file.ledger;
  Report report =
      take_back(ledger_file, leftovers_of(ledger, {recipe}, {{}, {}, ledger, m_services}),
                {.command = "remove", .recipe = recipe});
  if (report.failure.empty()) {
    give_up_all(ledger, recipe, ledger.through);
  }
  ledger_file.save();
  return report;
}

Report FakeMachine::undo(std::optional<RunNumber> number) {
  LedgerFile ledger_file(state);
  const auto runs = runs_to_undo(checked_runs(state, ledger_file.ledger), number);
  repair(ledger_file);
  RunHeader header{.command = "undo", .recipe = runs.front().recipe};
  std::ranges::transform(runs, std::back_inserter(header.undoes), &Run::number);
  Report report = take_back(ledger_file, {Manner::undo, effects_of(runs)}, header);
  ledger_file.save();
  return report;
}

void FakeMachine::repair(LedgerFile& ledger_file) {
  if (ledger_file.ledger.unfinished_effects.empty()) {
    return;
  }
  const Goals repairs = repair_goals(ledger_file.ledger.unfinished_effects, m_services);
  plan = make_plan(repairs, m_services, Depth::solve);
  if (plan.totals().changes > 0) {
    if (const Report report = run(ledger_file, repairs, {.command = k_repair});
        !report.failure.empty()) {
      throw Error(report.failure);
    }
  }
  ledger_file.ledger.unfinished_effects.clear();
  ledger_file.is_changed = true;
  ledger_file.save();
}

Report FakeMachine::take_back(LedgerFile& ledger_file, const Reversal& reversal,
                              const RunHeader& header) {
  const ReversalGoals back = goals_of(reversal, m_services, Depth::solve);
  plan = make_plan(back.goals, m_services, Depth::solve);
  append(plan.warnings, back.warnings);
  return run(ledger_file, back.goals, header);
}

Report FakeMachine::run(LedgerFile& ledger_file, const Goals& goals, RunHeader header) {
  require_permission(plan, machine, allows_destructive);
  RunLock lock(state);
  lock.require();
  Spools spools = prepare(plan, m_services, {});
  const RunHeader& last = ledger_file.ledger.unfinished;
  header.number = ledger_file.ledger.through + 1;
  header.continues =
      last.command == header.command && last.recipe == header.recipe ? last.number : 0;
  Journal journal(state, header, machine, [](const Step&, Moment) {});
  Report report = execute(plan, goals, m_services, journal, std::move(spools), {});
  ledger_file.catch_up();
  return report;
}

Strings FakeMachine::leftovers(const std::string& recipe, const Goals& goals) {
  const Ledger ledger = LedgerFile(state).ledger;
  const WantedThings wanted(make_plan(goals, m_services, Depth::look).named, {}, ledger,
                            m_services);
  return names_of(leftovers_of(ledger, {recipe}, wanted).effects);
}

std::unique_ptr<Goal> FakeMachine::goal(const WantedFile& wanted) const {
  const Path path = std::visit([](const auto& each) { return each.path; }, wanted);
  auto made = std::make_unique<FileGoal>(path.str(), machine.actor_for(path));
  made->outline.id = path.str();
  made->outline.kind = "file";
  made->outline.resources = {path.str()};
  made->add(wanted);
  if (std::holds_alternative<MakeFolder>(wanted)) {
    made->folder = path;
  }
  return made;
}

Goals FakeMachine::goals(const std::vector<WantedFile>& wanted) const {
  Goals made;
  for (const auto& each : wanted) {
    made.push_back(goal(each));
  }
  return made;
}

void FakeMachine::put(const char* path, std::string_view text,
                      const Permissions& permissions) const {
  files.as(machine.actor_for(Path(path))).write(Path(path), text, permissions);
}

std::optional<std::string> FakeMachine::read(const char* path) const {
  return files.read(Path(path));
}

Snapshot FakeMachine::snapshot() const {
  Snapshot found;
  for (const auto& name : files.list(Path())) {
    if (name != "state" && name != "tmp") {
      add_to_snapshot(found, files, Path() / name);
    }
  }
  return found;
}

Strings journaled(const StateFolder& state) {
  return names_of(effects_of(read_runs(state)));
}

}  // namespace provision

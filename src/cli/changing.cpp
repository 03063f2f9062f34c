#include "cli/changing.hpp"

#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/diagnosis.hpp"
#include "cli/plan_text.hpp"
#include "cli/rebooting.hpp"
#include "cli/recipe_source.hpp"
#include "engine/run/preflight.hpp"
#include "engine/state_file.hpp"
#include "host/system.hpp"
#include "kinds/dropped.hpp"
#include "kinds/service/unit_log.hpp"
#include "packages/subjects.hpp"
#include "packages/system/apply.hpp"
#include "packages/system/manager.hpp"

namespace provision::cli {
namespace {

Lines failure_text(const Plan& plan, const Report& report) {
  std::map<StepStatus, Strings> steps;
  size_t number = 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].changes()) {
      steps[report.statuses[i]].push_back(fmt::format("{}. {}", ++number, plan.steps[i].title));
    }
  }
  std::vector<Strings> rows;
  for (const auto& [status, label] :
       {std::pair{StepStatus::done, "done"}, std::pair{StepStatus::failed, "failed"},
        std::pair{StepStatus::not_run, "not run"}}) {
    for (const auto& step : steps[status]) {
      rows.push_back({label, step});
    }
  }
  Lines lines{{}};
  append(lines, table(rows, "   "));
  const std::string advice = std::string(host::interrupted() ? "Run" : "Fix the cause, then run") +
                             " the same command again; it goes on from here.";
  lines.push_back({report.changed ? advice : "Nothing was changed.", Tone::strong});
  return lines;
}

bool changes_variables(const Plan& plan, const Report& report) {
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    // A step that found its work done was left out because an installer had done it.
    if (plan.steps[i].changes() && report.statuses[i] != StepStatus::not_run &&
        !plan.steps[i].operations.empty() &&
        std::holds_alternative<EditVariable>(plan.steps[i].operations.front())) {
      return true;
    }
  }
  return false;
}

}  // namespace

void require_consent(const std::string& question, const Options& options, Console& console) {
  if (!options.yes && !console.confirm("\n" + question)) {
    throw Error("not confirmed; nothing was changed", "answer y, or pass --yes");
  }
}

Changer::Changer(Workspace& workspace, const Options& options, Console& console)
    : m_workspace(workspace),
      m_options(options),
      m_console(console),
      m_lock(workspace.services().state) {}

bool Changer::repair() {
  LedgerFile& ledger_file = m_workspace.ledger_file();
  const Services& services = m_workspace.services();
  if (ledger_file.ledger.unfinished_effects.empty()) {
    return true;
  }
  m_lock.require();
  // dpkg outlives a provision that is killed.
  if (std::ranges::count(ledger_file.ledger.unfinished_effects, subjects::k_package,
                         &Effect::subject) > 0) {
    system_manager(services.machine.facts).wait(services, m_options.lock_timeout);
  }
  const Goals goals = repair_goals(ledger_file.ledger.unfinished_effects, services);
  m_plan = make_plan(goals, services, Depth::solve);
  if (m_plan.totals().changes > 0) {
    m_console.result({{"Repair of what an earlier run left", Tone::strong}, {}});
    m_console.result(plan_text(m_plan, services.machine));
    run(k_repair, goals, {});
    m_console.result({{}});
  }
  const bool has_failed = !outcome.report.failure.empty();
  // A repair that cannot work must not stand in the way of every later run.
  if (!has_failed || (outcome.report.changed && !host::interrupted())) {
    ledger_file.ledger.unfinished_effects.clear();
    ledger_file.is_changed = true;
    ledger_file.save();
  }
  if (!has_failed) {
    std::ranges::copy_if(m_plan.steps, std::back_inserter(m_repairs), &Step::changes);
  }
  return !has_failed;
}

void Changer::carry_out(const Plan& plan, const std::vector<RunNumber>& undoes) {
  m_plan = plan;
  const bool asks = !m_options.yes && m_console.is_attended() && plan.totals().changes > 0;
  // The refusal names steps by their numbers.
  const bool is_refused =
      !m_options.allow_destructive && std::ranges::any_of(plan.steps, &Step::destructive);
  if (m_options.quiet && !asks && !is_refused) {
    m_console.news(m_workspace.text_of(plan));
    m_console.status(warnings_text(plan.warnings));
  } else {
    m_console.result(m_workspace.text_of(plan));
  }
  outcome.report = {std::vector(plan.steps.size(), StepStatus::unchanged)};
  const Strings owners = recipes_in(m_workspace.ledger_file().ledger);
  const bool gives_up = std::ranges::any_of(
      m_workspace.replaced(), [&](const std::string& name) { return includes(owners, name); });
  // Nobody watches a resumed run, so it leaves a log even if it only verifies.
  const bool is_run = plan.totals().changes > 0 || m_options.resumed || gives_up ||
                      !undoes.empty() || !plan.unrecoverable.empty();
  const bool takes_back = m_options.command == "undo" || m_options.command == "remove";
  const RunNumber number =
      is_run ? run(takes_back ? m_options.command : "apply", m_workspace.project().goals, undoes)
             : 0;
  if (undoes.empty() && (outcome.report.failure.empty() || outcome.report.is_incomplete)) {
    settle_owners(number);
  }
  if (!takes_back) {
    note_source(number);
  }
  save_ledger();
  if (!takes_back && outcome.report.failure.empty()) {
    save_hashes();
  }
}

Lines Changer::advice() const {
  if (!changes_variables(m_plan, outcome.report)) {
    return {};
  }
  return {{"Restart open terminals and programs: they keep the old variables.", Tone::caution}};
}

RunNumber Changer::run(const std::string& command, const Goals& goals,
                       const std::vector<RunNumber>& undoes) {
  const Project& project = m_workspace.project();
  const Services& services = m_workspace.services();
  const size_t changes = m_plan.totals().changes;
  require_permission(m_plan, project.machine, m_options.allow_destructive);
  if (!m_plan.unrecoverable.empty() && !m_options.allow_destructive) {
    throw Error(Problem{"not everything can be taken back, so nothing was changed",
                        "add --allow-destructive to take back the rest",
                        {},
                        m_plan.unrecoverable});
  }
  refuse_early(m_workspace, m_plan, m_options);
  // Nobody should sign what went to a file unseen.
  const bool asks = !m_options.yes && m_console.is_attended();
  if (asks && !m_console.shows_results()) {
    m_console.show(command == k_repair ? plan_text(m_plan, project.machine)
                                       : m_workspace.text_of(m_plan));
  }
  if (changes > 0) {
    if (command == "apply" && asks && !m_options.skip_verify) {
      m_console.show(no_card_text(project));
    }
    require_consent(fmt::format("Apply {}?", count_of(changes, "change")), m_options, m_console);
    m_console.aside({{}});
  }

  m_lock.require();
  LedgerFile& ledger_file = m_workspace.ledger_file();
  // The first run for a root takes its lock only now.
  if (!read_runs(services.state, ledger_file.ledger.through).empty()) {
    throw Error("another run has taken place since the plan was made",
                "run this again, and read the new plan");
  }
  Spools spools = prepare(m_plan, services, m_options.lock_timeout);
  wait_for_idle_gpus(m_workspace, m_plan, m_options);
  const RunHeader& last = ledger_file.ledger.unfinished;
  const bool goes_on = last.command == command && last.recipe == project.name;
  const RunHeader header{
      ledger_file.ledger.through + 1, command, project.name, host::utc_timestamp(),
      goes_on ? last.number : 0,      undoes};
  Journal journal(services.state, header, project.machine,
                  unit_log_writer(services.state, project.machine));
  outcome.log = journal.folder() / "log";
  outcome.run = header.number;
  m_console.start_log(*outcome.log);
  outcome.report = execute(m_plan, goals, services, journal, std::move(spools),
                           {m_options.lock_timeout, m_options.jobs});
  ledger_file.catch_up();
  return header.number;
}

void Changer::settle_owners(RunNumber run) {
  LedgerFile& ledger_file = m_workspace.ledger_file();
  Ledger& ledger = ledger_file.ledger;
  const std::string& name = m_workspace.project().name;
  const WantedThings wanted_things = m_workspace.wanted_things(m_plan.named);
  if (m_options.command != "remove") {
    ledger_file.is_changed = share(ledger, name, wanted_things, run) || ledger_file.is_changed;
  }
  // A reboot that is the last step holds nothing up.
  if (std::ranges::count(outcome.report.statuses, StepStatus::not_run) >
      (outcome.report.reboot_shown ? 1 : 0)) {
    return;
  }
  if (run != 0 && m_workspace.input().options.prune) {
    give_up_leftovers(ledger, name, wanted_things, run);
  }
  for (const auto& recipe : run != 0 ? m_workspace.replaced() : Strings{}) {
    give_up_all(ledger, recipe, run);
  }
  if (run == 0 && ledger.unfinished.recipe == name && ledger.unfinished.command != "undo") {
    ledger.unfinished = {};
    ledger_file.is_changed = true;
  }
}

// Also after a failure, since the next edit may drop what this run has made.
void Changer::note_source(RunNumber run) {
  LedgerFile& ledger_file = m_workspace.ledger_file();
  const std::string& name = m_workspace.project().name;
  const auto reading = reading_of(m_workspace.input());
  if (reading &&
      note_named(ledger_file.ledger, name, *reading, m_workspace.wanted_things(m_plan.named))) {
    ledger_file.is_changed = true;
  }
  const auto file = recipe_file_of(m_workspace.input());
  if (file &&
      (run != 0 || (ledger_file.is_changed && !ledger_file.ledger.recipe_files.contains(name)))) {
    ledger_file.ledger.recipe_files[name] = *file;
    ledger_file.is_changed = true;
  }
}

// The journals have it all, so a later run makes up for a failure here.
void Changer::save_ledger() {
  warn_of_failure(m_console, [&] {
    if (m_workspace.ledger_file().is_changed) {
      m_lock.require();
      m_workspace.ledger_file().save();
    }
  });
}

// Without them the next run is only slower.
void Changer::save_hashes() const {
  const Project& project = m_workspace.project();
  if (const auto text = project.machine.hashes->text_to_keep()) {
    const Path file = m_workspace.services().state.hashes_file(project.name);
    Problems harmless;
    harmless.attempt({}, [&] { write_state_file(file, *text); });
  }
}

Exit Changer::report_failure() {
  outcome.name = "failed";
  outcome.findings = cli::report_failure(outcome.report.failure, m_options.catalog, m_console);
  if (!outcome.report.is_incomplete) {
    m_console.status(failure_text(m_plan, outcome.report));
  }
  return outcome.report.changed ? Exit::step_failed : Exit::refused;
}

std::string Changer::document() const {
  Plan plan = m_plan;
  Outcome whole = outcome;
  plan.steps.insert(plan.steps.begin(), m_repairs.begin(), m_repairs.end());
  whole.report.statuses.insert(whole.report.statuses.begin(), m_repairs.size(), StepStatus::done);
  whole.name = whole.name == "unchanged" && !m_repairs.empty() ? "changed" : whole.name;
  return plan_document(m_workspace.project().name, m_workspace.project().stack, plan, &whole);
}

void warn_of_failure(Console& console, const std::function<void()>& chore) {
  try {
    chore();
  } catch (const Failure& error) {
    console.status(warnings_text({error.what()}));
  }
}

}  // namespace provision::cli

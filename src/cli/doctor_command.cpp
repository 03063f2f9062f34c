#include "cli/advice.hpp"
#include "cli/commands.hpp"
#include "cli/diagnosis.hpp"
#include "cli/doctor_examination.hpp"
#include "cli/doctor_output.hpp"
#include "cli/documents.hpp"
#include "cli/project.hpp"
#include "doctor/diagnose.hpp"

namespace provision::cli {
namespace {

// The flags of this run, for a recipe that exists only in memory.
Options options_for(const std::string& recipe_text, Options options) {
  options.recipe = k_fixing_recipe;
  options.choices = {.folder = Path(),
                     .texts = {{(Path() / k_fixing_recipe).str(), {FileType::other, recipe_text}}}};
  options.upgrades.clear();
  options.arguments = {"apply", k_fixing_recipe};  // What --reboot goes on with.
  for (const auto& mirror : options.network.mirrors) {
    options.arguments.push_back("--mirror=" + mirror.from + "=" + mirror.to);
  }
  if (!options.network.https_proxy.empty()) {
    options.arguments.push_back("--proxy=" + options.network.https_proxy);
  }
  if (options.network.offline) {
    options.arguments.emplace_back("--offline");
  }
  return options;
}

std::string preview(const Options& options, Console& console) {
  Workspace workspace(options, console);
  const Plan plan = workspace.plan(Depth::solve);
  console.result(workspace.text_of(plan));
  console.result({{}, {"Nothing was changed. Without --dry-run, these steps are taken."}});
  return plan_document(k_fixing_recipe, workspace.project().stack, plan);
}

// Leaves in `result` what is still wrong.
Exit auto_fix(DoctorResult& result, const Examiner& examiner, const stack::Catalog& catalog,
              const Options& options, Console& console) {
  const doctor::Examination before = result.examination;
  const Options own =
      options_for(doctor::fixing_recipe(k_fixing_recipe, before.auto_fixes, catalog), options);
  console.result(findings_text(before.diagnosis.findings));
  if (options.dry_run) {
    result.run = preview(own, console);
    return Exit::done;
  }
  const Exit exit = apply_recipe(own, console, result.run);
  console.result({{}});
  result.examination = examiner.examine(before.conda_prefix);
  const auto& left = result.examination.diagnosis.findings;
  for (const auto& finding : before.diagnosis.findings) {
    if (std::ranges::find(left, finding.id, &Finding::id) == left.end()) {
      result.fixed->push_back(finding.id);
    }
  }
  return exit;
}

}  // namespace

Exit run_doctor(const Options& options, Console& console) {
  const stack::Catalog catalog(options.catalog);
  const Examiner examiner(options, catalog);
  DoctorResult result{.of_log = options.log_file.has_value()};
  if (!options.log_file || options.report) {
    result.examination = examiner.examine();
  }
  if (options.log_file) {
    result.examination.diagnosis = doctor::diagnose_log(*options.log_file, catalog);
  }
  Exit exit = Exit::done;
  if (options.fix) {
    result.fixed.emplace();
    exit = result.examination.auto_fixes.empty()
               ? exit
               : auto_fix(result, examiner, catalog, options, console);
  }
  if (options.report) {
    result.version = options.version;
    anonymise(result.examination, {Machine::open(options.root, options.user), catalog});
  }
  if (options.json) {
    console.document(doctor_json(result));
  } else {
    // A report may be pasted whole, and the arguments could name the user.
    const Options shown = options.report ? Options{} : options;
    console.result(doctor_text(result, command_for("doctor", shown, {"--fix"})));
  }
  return exit == Exit::done && !result.examination.diagnosis.findings.empty() ? Exit::drift : exit;
}

}  // namespace provision::cli

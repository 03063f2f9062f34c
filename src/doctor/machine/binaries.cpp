// This file turns what `inspect` finds in the Python's binaries into faults.

#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "inspect/inspect.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {

namespace {

using inspect::Verdict;

// A card that only drives a screen beside a good one is no fault.
bool holds_on_all(const inspect::Finding& finding, const inspect::Report& report) {
  const auto package =
      std::ranges::find(report.packages, finding.package, &inspect::PackageReport::name);
  return std::ranges::all_of(package->by_card,
                             [](Verdict each) { return each == Verdict::cannot; });
}

bool is_of_gpu_stack(const inspect::Finding& finding, const inspect::Report& report) {
  return finding.id != "library-missing" ||
         std::ranges::find(report.packages, finding.package, &inspect::PackageReport::name)
             ->uses_gpu;
}

void report_fault(Context& context, const Python& python, const inspect::Finding& finding) {
  const std::string cards =
      finding.cards.empty() || context.cards.empty() ? "" : " on " + join(finding.cards, ", ");
  Fault fault{
      finding.id,
      {fmt::format("{}{}: {}: {}", finding.package, cards, finding.file.str(), finding.cause)},
      finding.fix + (finding.id == "driver-too-old" ? driver_remedy(context.facts) : "")};
  if (finding.folder &&
      includes(context.catalog.row("mends", "name", "library-path")["findings"].texts(),
               finding.id)) {
    fault.auto_fixes = library_path_fix(context, {finding.folder->str()});
  } else if (finding.id == "torchvision-mismatch" && finding.package == "torchvision") {
    pin_torchvision(fault, context, python);
  }
  context.found(fault);
}

}  // namespace

void check_binaries(Context& context) {
  if (!context.python) {
    return;
  }
  const Python& python = *context.python;
  inspect::Binaries binaries(context.user_files);
  const auto contents =
      inspect::read_environment(python.program, context.machine.user.value_or(context.machine.self),
                                python.has_user_site, context.facts, binaries);
  const inspect::Report report =
      inspect::inspect(contents, binaries,
                       {.cards = inspect::cards_from(context.cards),
                        .wants_gpu = context.wants_gpu(),
                        .driver = stack::leading_version(context.facts.installed_driver()),
                        .facts = context.facts,
                        .variables = [&] { return context.variables; }},
                       context.catalog);
  const bool is_recipes =
      python.program == context.wanted.python || python.program == context.wanted.expected.python;
  // The checks before this one know more of a fault that they have found.
  const std::vector<Finding> known = context.result.diagnosis.findings;
  for (const auto& finding : report.findings) {
    if (finding.verdict != Verdict::cannot || finding.is_other_build ||
        std::ranges::count(known, finding.id, &Finding::id) > 0) {
      continue;
    }
    // With the cards out of sight, a fault of only some cards says nothing of this machine.
    if (report.has_usual_cards && !finding.cards.empty() && finding.id != "driver-too-old") {
      continue;
    }
    if (holds_on_all(finding, report) && (is_recipes || is_of_gpu_stack(finding, report))) {
      report_fault(context, python, finding);
    } else if (finding.cards.empty()) {
      context.note(fmt::format("{} cannot load. {}", finding.package, finding.cause));
    } else if (!report.has_usual_cards) {
      context.note(fmt::format("One card cannot be used: {} cannot run on {}. {}", finding.package,
                               join(finding.cards, ", "), finding.cause));
    }
  }
}

}  // namespace provision::doctor

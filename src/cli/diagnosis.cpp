#include "cli/diagnosis.hpp"

#include "doctor/diagnose.hpp"

namespace provision::cli {
namespace {

constexpr size_t k_widest = 100;

void add_paragraph(Lines& lines, const std::string& label, const std::string& text) {
  append(lines, wrapped(label + " ", text, std::min(k_widest, output_width())));
}

// Only a problem with details quotes another program. Hints are left out, as they name faults
// that may not be there.
std::string quoted_output(const std::vector<Problem>& problems) {
  std::string text;
  for (const auto& problem : problems) {
    if (!problem.details.empty()) {
      text += problem.message + "\n" + join(problem.details, "\n") + "\n";
    }
  }
  return text;
}

}  // namespace

Lines findings_text(const std::vector<Finding>& findings) {
  Lines lines;
  for (const auto& finding : findings) {
    append(lines, {{}, {"fault: " + finding.id, Tone::bad}});
    add_paragraph(lines, "  cause:", finding.cause);
    for (size_t i = 0; i < finding.evidence.size(); ++i) {
      lines.push_back({(i == 0 ? "  seen:  " : "         ") + finding.evidence[i], Tone::faint});
    }
    add_paragraph(lines, "  fix:  ", finding.fix);
  }
  return lines;
}

Lines diagnosis_text(const Diagnosis& diagnosis) {
  Lines lines = findings_text(diagnosis.findings);
  if (!lines.empty()) {
    lines.front() = {"Found " + count_of(diagnosis.findings.size(), "fault") + ".", Tone::strong};
    lines.insert(lines.begin() + 1, Line{});
  }
  if (!lines.empty() && !diagnosis.notes.empty()) {
    lines.emplace_back();
  }
  for (const auto& note : diagnosis.notes) {
    add_paragraph(lines, "note:", note);
  }
  return lines;
}

std::vector<Finding> report_failure(const std::vector<Problem>& problems,
                                    const std::optional<Path>& site, Console& console) {
  console.problems(problems);
  const std::string output = quoted_output(problems);
  if (output.empty()) {
    return {};
  }
  try {
    // A problem quotes only the last lines, and the cause often lies above them.
    auto findings = doctor::diagnose(console.step_output() + output, stack::Catalog(site)).findings;
    console.status(findings_text(findings));
    return findings;
  } catch (const Error& error) {
    // A faulty rule in a site's catalog must not hide the original failure.
    console.status(
        {{std::string("warning: no diagnosis, as the catalog is faulty: ") + error.what(),
          Tone::caution}});
    return {};
  }
}

}  // namespace provision::cli

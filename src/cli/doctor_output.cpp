#include "cli/doctor_output.hpp"

#include "cli/diagnosis.hpp"
#include "cli/document_json.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"

namespace provision::cli {
namespace {

const Strings k_sections{"system",   "cards",  "driver",   "toolkits",
                         "packages", "python", "variables"};

doctor::Inventory section_of(const DoctorResult& result, const std::string& name) {
  const auto& inventories = result.examination.inventories;
  return inventories.contains(name) ? inventories.at(name) : doctor::Inventory{};
}

Lines report_text(const DoctorResult& result, const std::string& version) {
  Lines lines{{"provision " + version, Tone::strong}, {}};
  for (const auto& name : k_sections) {
    std::vector<Strings> rows;
    for (const auto& [key, value] : section_of(result, name)) {
      rows.push_back({key, value.empty() ? "(empty)" : value});
    }
    lines.push_back({name + (rows.empty() ? ": none" : ":"), Tone::strong});
    append(lines, rows.empty() ? Lines{} : table(rows, "   "));
  }
  lines.emplace_back();
  return lines;
}

Lines verdict_text(const DoctorResult& result, const std::string& fixing_command) {
  const doctor::Examination& examination = result.examination;
  const auto& findings = examination.diagnosis.findings;
  if (findings.empty()) {
    return {{"No fault found.", Tone::good}};
  }
  Lines lines{{}};
  if (result.fixed) {
    lines.push_back({count_of(findings.size(), "fault") + " left.", Tone::bad});
  }
  Strings fixable;
  Strings by_hand;
  for (const auto& finding : findings) {
    (examination.can_fix(finding.id) ? fixable : by_hand).push_back(finding.id);
  }
  if (!fixable.empty() && !result.fixed) {
    lines.push_back({fixing_command + " can fix: " + join(fixable, ", ")});
  }
  if (!by_hand.empty()) {
    lines.push_back({"--fix cannot fix, so follow the fix by hand: " + join(by_hand, ", ")});
  }
  return lines;
}

template <typename Visit>
void each_text(doctor::Examination& examination, const Visit& visit) {
  for (auto& finding : examination.diagnosis.findings) {
    visit(finding.cause);
    visit(finding.fix);
    std::ranges::for_each(finding.evidence, visit);
  }
  std::ranges::for_each(examination.diagnosis.notes, visit);
  for (auto& entry : examination.inventories) {
    for (auto& row : entry.second) {
      visit(row.second);
    }
  }
}

}  // namespace

Lines doctor_text(const DoctorResult& result, const std::string& fixing_command) {
  const Diagnosis& diagnosis = result.examination.diagnosis;
  Lines lines = result.version ? report_text(result, *result.version) : Lines{};
  if (result.fixed && !result.fixed->empty()) {
    lines.push_back({"Fixed: " + join(*result.fixed, ", "), Tone::good});
  }
  append(lines, diagnosis_text(diagnosis));
  if (!result.of_log) {
    append(lines, verdict_text(result, fixing_command));
  }
  return lines;
}

std::string doctor_json(const DoctorResult& result) {
  const Diagnosis& diagnosis = result.examination.diagnosis;
  Json json{{"findings", findings_of(diagnosis.findings)}, {"notes", diagnosis.notes}};
  if (!result.of_log) {
    for (auto& finding : json["findings"]) {
      finding["mendable"] = result.examination.can_fix(finding["id"]);
    }
  }
  if (result.fixed) {
    json["mended"] = *result.fixed;
    json["run"] = result.run.empty() ? Json() : Json::parse(result.run);
  }
  if (result.version) {
    json["report"]["version"] = *result.version;
    for (const auto& name : k_sections) {
      json["report"][name] = Json::object();
      for (const auto& [key, value] : section_of(result, name)) {
        json["report"][name][key] = value;
      }
    }
  }
  return finish(json);
}

void anonymise(doctor::Examination& examination, doctor::Anonymiser anonymiser) {
  each_text(examination, [&](const std::string& text) { anonymiser.study(text); });
  each_text(examination, [&](std::string& text) { text = anonymiser(text); });
}

}  // namespace provision::cli

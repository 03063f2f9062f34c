#pragma once

#include <optional>

#include "cli/console.hpp"
#include "doctor/diagnose.hpp"
#include "doctor/machine/anonymous.hpp"
#include "doctor/machine/examine.hpp"

namespace provision::cli {

// A DoctorResult holds all that doctor reports, as text or as JSON.
struct DoctorResult {
  doctor::Examination examination;
  bool of_log = false;
  // Under --report, which adds the inventories, this is provision's version.
  std::optional<std::string> version;
  // Under --fix, these are the ids of the fixed faults, and the JSON of the plan or the run.
  std::optional<Strings> fixed;
  std::string run;
};

Lines doctor_text(const DoctorResult& result, const std::string& fixing_command);
std::string doctor_json(const DoctorResult& result);

void anonymise(doctor::Examination& examination, doctor::Anonymiser anonymiser);

// Lists each finding's id, cause, evidence and fix.
Lines findings_text(const std::vector<Finding>& findings);

// Lists the findings, then the notes.
Lines diagnosis_text(const Diagnosis& diagnosis);

// Prints the problems, then the known faults that they point to, and returns those faults. `site`
// is the folder of --catalog.
std::vector<Finding> report_failure(const std::vector<Problem>& problems,
                                    const std::optional<Path>& site, Console& console);

}  // namespace provision::cli

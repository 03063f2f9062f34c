#pragma once

#include <optional>

#include "cli/console.hpp"
#include "doctor/finding.hpp"

namespace provision::cli {

// Lists each finding's id, cause, evidence and fix.
Lines findings_text(const std::vector<Finding>& findings);

// Lists the findings, then the notes.
Lines diagnosis_text(const Diagnosis& diagnosis);

// Prints the problems, then the known faults that they point to, and returns those faults. `site`
// is the folder of --catalog.
std::vector<Finding> report_failure(const std::vector<Problem>& problems,
                                    const std::optional<Path>& site, Console& console);

}  // namespace provision::cli

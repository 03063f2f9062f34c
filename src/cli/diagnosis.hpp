#pragma once

#include <optional>

#include "cli/console.hpp"
#include "doctor/finding.hpp"

namespace provision::cli {

// Each finding's id, cause, evidence and fix. Nothing for none.
Lines findings_text(const std::vector<Finding>& findings);

// The findings, then the notes.
Lines diagnosis_text(const Diagnosis& diagnosis);

// Prints the problems and then the known faults that they tell of, which it returns. `site` is the
// folder of --catalog.
std::vector<Finding> report_failure(const std::vector<Problem>& problems,
                                    const std::optional<Path>& site, Console& console);

}  // namespace provision::cli

#pragma once

#include "app/verification.hpp"

namespace provision::cli {

std::string_view name_of(CheckStatus status);
std::string_view name_of(Stage stage);

// Lists the checks of one stage, under its name.
Lines stage_text(const std::vector<Check>& checks, verify::Depth depth);
Lines cause_text(const Check& cause, const std::vector<Finding>& findings);
// Says what was proved, and which command proves the rest. It is empty if no check ran.
Lines verdict_text(const Verification& verification, const Options& options);

}  // namespace provision::cli

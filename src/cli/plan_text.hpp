#pragma once

#include "cli/console.hpp"
#include "model/check.hpp"
#include "plan/plan.hpp"
#include "stack/stack.hpp"

namespace provision::cli {

Lines stack_text(const std::vector<stack::Choice>& choices);
Lines warnings_text(const Strings& warnings);
// The numbered steps, and what they come to.
Lines plan_text(const plan::Plan& plan, const resources::Machine& machine);
// Only what differs, and how.
Lines drift_text(const plan::Plan& plan);
Lines checks_text(const std::vector<Check>& checks);

std::string_view name_of(CheckStatus status);
// Pads each column to its widest cell.
Lines table(const std::vector<Strings>& rows, std::string_view indent);

}  // namespace provision::cli

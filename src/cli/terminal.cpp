#include "cli/terminal.hpp"

#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/plan_text.hpp"
#include "cli/run_text.hpp"
#include "cli/verification_text.hpp"

namespace provision::cli {

void Terminal::warn(const std::string& warning) {
  m_console.status(warnings_text({warning}));
}

void Terminal::show_plan(const Workspace& workspace, const Plan& plan, bool is_repair) {
  if (is_repair) {
    m_console.result({{"Repair of what an earlier run left", Tone::strong}, {}});
    m_console.result(plan_text(plan, workspace.project().machine));
    return;
  }
  // A refusal names steps by number, so the plan is then shown even under --quiet.
  const bool is_refused =
      !m_options.allow_destructive && std::ranges::any_of(plan.steps, &Step::destructive);
  if (m_options.quiet && !is_refused && (!asks() || plan.totals().changes == 0)) {
    m_console.news(workspace_text(workspace, plan));
    m_console.status(warnings_text(plan.warnings));
  } else {
    m_console.result(workspace_text(workspace, plan));
  }
}

void Terminal::confirm(const Workspace& workspace, const Plan& plan, bool is_repair) {
  // Nobody should agree to a plan that went to a file unseen.
  if (asks() && !m_console.shows_results()) {
    m_console.show(is_repair ? plan_text(plan, workspace.project().machine)
                             : workspace_text(workspace, plan));
  }
  const size_t changes = plan.totals().changes;
  if (changes == 0) {
    return;
  }
  if (!is_repair && workspace.subject().empty() && asks() && !m_options.skip_verify) {
    m_console.show(no_card_text(workspace.project()));
  }
  require_consent(fmt::format("Apply {}?", count_of(changes, "change")), m_options, m_console);
  m_console.aside({{}});
}

void Terminal::show_stage(const std::vector<Check>& checks, verify::Depth depth, bool is_first) {
  if (is_first) {
    m_console.news(m_options.purpose == Purpose::verify ? Lines{} : Lines{{}});
    m_console.news({{fmt::format("Verification ({})", name_of(depth)), Tone::strong}});
  }
  m_console.news(stage_text(checks, depth));
}

void Terminal::show_cause(const Check& cause, const std::vector<Finding>& findings) {
  m_console.result(cause_text(cause, findings));
}

void require_consent(const std::string& question, const Options& options, Console& console) {
  if (!options.yes && !console.confirm("\n" + question)) {
    throw Error("not confirmed; nothing was changed", "answer y, or pass --yes");
  }
}

}  // namespace provision::cli

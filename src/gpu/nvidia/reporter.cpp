#include "gpu/nvidia/reporter.hpp"

#include "gpu/nvidia/cuda_error.hpp"
#include "verify/report.hpp"

namespace provision::verify {

bool Reporter::check(const std::string& id, const std::function<Pass()>& work) {
  if (m_stopped) {
    return false;
  }
  m_write(begin_line(id));
  Check check{id, CheckStatus::fail};
  try {
    const Pass pass = work();
    check = {.id = id, .status = CheckStatus::pass, .detail = pass.detail, .figures = pass.figures};
  } catch (const Busy& busy) {
    check = {.id = id,
             .status = CheckStatus::skipped,
             .detail = "the GPU is busy: " + explain(busy),
             .busy = true};
    m_stopped = true;
  } catch (const CudaError& error) {
    check.detail = explain(error);
    m_stopped = true;
  } catch (const Error& error) {
    const Problem& problem = error.problems().front();
    check.detail = explain(error);
    check.lacks_file = problem.kind == ProblemKind::no_library && problem.about == id;
  }
  m_write(check_line(check));
  return check.status == CheckStatus::pass;
}

// A repeated call is not reported, so that writing the report does not count in its time.
void Reporter::call(std::string_view function) {
  if (function != m_last_call) {
    m_last_call = function;
    m_write(call_line(function));
  }
}

void Reporter::fact(std::string_view name, std::string_view value) const {
  m_write(fact_line(name, value));
}

std::string explain(const Error& error) {
  const Problem& problem = error.problems().front();
  return problem.hint.empty() ? problem.message : problem.message + ": " + problem.hint;
}

}  // namespace provision::verify

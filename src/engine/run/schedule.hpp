#pragma once

#include "engine/plan/plan.hpp"

namespace provision {

// Which of a plan's steps may run beside which. Each worker takes its own in the plan's order.
class Schedule {
 public:
  enum class Worker { main, python };

  // Unless `side_by_side`, all are in the main worker.
  Schedule(const Plan& plan, const Goals& goals, bool side_by_side);

  [[nodiscard]] Worker worker_of(size_t step) const { return m_workers[step]; }
  [[nodiscard]] bool has_two_workers() const;
  // Whether all that it depends on, or might disturb, has ended.
  [[nodiscard]] bool may_start(size_t step) const;
  // Whether an earlier step has yet to end.
  [[nodiscard]] bool is_ahead(size_t step) const;
  void end(size_t step) { m_unended.erase(step); }

 private:
  [[nodiscard]] bool may_overlap(size_t main, size_t python) const;
  [[nodiscard]] std::set<size_t> awaited_by(size_t step) const;

  const std::vector<Step>& m_steps;
  const Goals& m_goals;
  std::vector<Worker> m_workers;
  std::map<std::string_view, size_t> m_numbers;  // By id.
  std::set<size_t> m_unended;                    // Of those that have work to do.
  mutable std::map<size_t, std::set<size_t>> m_awaited;
};

}  // namespace provision

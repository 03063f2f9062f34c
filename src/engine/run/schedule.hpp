#pragma once

#include "engine/plan/plan.hpp"

namespace provision {

// A schedule says which steps may overlap. Each worker takes its own steps in the plan's order.
class Schedule {
 public:
  enum class Worker { main, python };

  // Without `side_by_side`, the main worker takes every step.
  Schedule(const Plan& plan, const Goals& goals, bool side_by_side);

  [[nodiscard]] Worker worker_of(size_t step) const { return m_workers[step]; }
  [[nodiscard]] bool has_two_workers() const;
  // Returns whether all that it depends on, or might disturb, has ended.
  [[nodiscard]] bool may_start(size_t step) const;
  // Returns whether an earlier step has yet to end.
  [[nodiscard]] bool is_ahead(size_t step) const;
  void end(size_t step) { m_unended.erase(step); }

 private:
  [[nodiscard]] bool may_overlap(size_t main, size_t python) const;
  [[nodiscard]] std::set<size_t> awaited_by(size_t step) const;

  const std::vector<Step>& m_steps;
  const Goals& m_goals;
  std::vector<Worker> m_workers;
  std::map<std::string_view, size_t> m_numbers;  // The key is a step's id.
  std::set<size_t> m_unended;                    // These steps have work to do, and have not ended.
  mutable std::map<size_t, std::set<size_t>> m_awaited;
};

}  // namespace provision

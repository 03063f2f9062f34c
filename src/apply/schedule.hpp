#pragma once

#include "plan/plan.hpp"

namespace provision::apply {

// Which of a plan's steps may run beside which. Each lane takes its own in the plan's order.
class Schedule {
 public:
  enum class Lane { main, conda };

  // Unless `side_by_side`, all are in the main lane.
  Schedule(const plan::Plan& plan, const resources::Goals& goals, bool side_by_side);

  [[nodiscard]] Lane lane_of(size_t step) const { return m_lanes[step]; }
  [[nodiscard]] bool has_two_lanes() const;
  // Whether all that it depends on, or might disturb, has ended.
  [[nodiscard]] bool may_start(size_t step) const;
  // Whether an earlier step has yet to end.
  [[nodiscard]] bool is_ahead(size_t step) const;
  void end(size_t step) { m_unended.erase(step); }

 private:
  [[nodiscard]] bool may_overlap(size_t main, size_t conda) const;
  [[nodiscard]] std::set<size_t> awaited_by(size_t step) const;

  const std::vector<Step>& m_steps;
  const resources::Goals& m_goals;
  std::vector<Lane> m_lanes;
  std::map<std::string_view, size_t> m_numbers;  // By id.
  std::set<size_t> m_unended;                    // Of those that have work to do.
  mutable std::map<size_t, std::set<size_t>> m_awaited;
};

}  // namespace provision::apply

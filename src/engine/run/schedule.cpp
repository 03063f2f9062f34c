#include "engine/run/schedule.hpp"

namespace provision {
namespace {

std::vector<Path> places_of(const Step& step, const Goal& goal) {
  std::vector<Path> places = goal.places;
  for (const auto& operation : step.operations) {
    if (const auto path = path_of(operation)) {
      places.push_back(*path);
    }
  }
  return places;
}

}  // namespace

Schedule::Schedule(const Plan& plan, const Goals& goals, bool side_by_side)
    : m_steps(plan.steps), m_goals(goals), m_workers(plan.steps.size(), Worker::main) {
  std::vector<Path> environments;
  for (size_t i = 0; i < m_steps.size() && side_by_side; ++i) {
    const Goal& goal = *goals[i];
    const Step& step = m_steps[i];
    m_numbers[step.id] = i;
    if (step.changes() || goal.is_reboot) {
      m_unended.insert(i);
    }
    if (goal.absent || step.takes_back) {
      continue;
    }
    if (goal.overlap == Overlap::environment && goal.folder) {
      environments.push_back(*goal.folder);
    }
    const bool is_inside = std::ranges::any_of(environments, [&](const Path& prefix) {
      return !goal.places.empty() && goal.places.front().is_within(prefix);
    });
    if (step.changes() && (goal.overlap == Overlap::environment ||
                           (goal.overlap == Overlap::inside_environment && is_inside))) {
      m_workers[i] = Worker::python;
    }
  }
}

bool Schedule::has_two_workers() const {
  return includes(m_workers, Worker::python) && std::ranges::any_of(m_unended, [&](size_t step) {
           return m_workers[step] == Worker::main && m_goals[step]->overlap == Overlap::system;
         });
}

bool Schedule::is_ahead(size_t step) const {
  return !m_unended.empty() && *m_unended.begin() < step;
}

bool Schedule::may_start(size_t step) const {
  const bool is_main = m_workers[step] == Worker::main;
  return std::all_of(m_unended.begin(), m_unended.lower_bound(step), [&](size_t earlier) {
    if (m_workers[earlier] == m_workers[step] ||
        !(is_main ? may_overlap(step, earlier) : may_overlap(earlier, step))) {
      return false;
    }
    if (!m_awaited.contains(step)) {
      m_awaited[step] = awaited_by(step);
    }
    return !m_awaited[step].contains(earlier);
  });
}

bool Schedule::may_overlap(size_t main, size_t python) const {
  if (m_goals[main]->overlap != Overlap::system) {
    return false;
  }
  const std::vector<Path> others = places_of(m_steps[python], *m_goals[python]);
  return std::ranges::none_of(places_of(m_steps[main], *m_goals[main]), [&](const Path& place) {
    return std::ranges::any_of(others, [&](const Path& other) {
      return place.is_within(other) || other.is_within(place);
    });
  });
}

std::set<size_t> Schedule::awaited_by(size_t step) const {
  std::set<size_t> awaited;
  for (std::vector<size_t> left{step}; !left.empty();) {
    const Step& each = m_steps[left.back()];
    left.pop_back();
    for (const auto& id : each.waits_for) {
      if (const auto found = m_numbers.find(id);
          found != m_numbers.end() && awaited.insert(found->second).second) {
        left.push_back(found->second);
      }
    }
  }
  return awaited;
}

}  // namespace provision

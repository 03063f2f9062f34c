#include "kinds/follow_ups.hpp"

#include "kinds/reboot.hpp"
#include "kinds/service/service.hpp"

namespace provision {
namespace {

// The goal sees the steps from `first` on.
void add_if_needed(std::unique_ptr<Goal> goal, size_t first, Plan& plan, Goals& goals,
                   const Services& services) {
  if (!plan.steps.empty()) {
    goal->outline.waits_for = {plan.steps.back().id};
  }
  Context context{services, Depth::look};
  context.earlier = std::span(plan.steps).subspan(first);
  Step step = goal->outline;
  goal->plan(step, context);
  if (step.changes()) {
    plan.steps.push_back(std::move(step));
    goals.push_back(std::move(goal));
  }
}

void add_last_reboot(Plan& plan, Goals& goals, const std::string& recipe,
                     const Services& services) {
  size_t first = goals.size();
  while (first > 0 && !goals[first - 1]->is_reboot) {
    --first;
  }
  const Machine& machine = services.machine;
  // If the recipe has its own reboot step, that covers a reboot that an earlier run still needs.
  const bool is_owed = first == 0 && host::Files().read(reboot_mark(services.state, recipe)) ==
                                         machine.facts.boot_id;
  if (is_owed || std::ranges::any_of(std::span(plan.steps).subspan(first), &Step::needs_reboot)) {
    add_if_needed(implied_reboot({.id = "last"}, machine.self), first, plan, goals, services);
  }
}

}  // namespace

void add_follow_ups(Plan& plan, Goals& goals, const std::string& recipe, const Services& services) {
  for (auto& goal : service_follow_ups(goals, services.machine)) {
    add_if_needed(std::move(goal), 0, plan, goals, services);
  }
  add_last_reboot(plan, goals, recipe, services);
}

}  // namespace provision

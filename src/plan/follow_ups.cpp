#include "plan/follow_ups.hpp"

#include "resources/system/reboot.hpp"
#include "resources/system/service.hpp"

namespace provision::plan {
namespace {

// The goal sees the steps from `first` on.
void add_if_needed(std::unique_ptr<resources::Goal> goal, size_t first, Plan& plan,
                   resources::Goals& goals, const resources::Services& services) {
  if (!plan.steps.empty()) {
    goal->outline.waits_for = {plan.steps.back().id};
  }
  resources::Context context{services, resources::Depth::look};
  context.earlier = std::span(plan.steps).subspan(first);
  Step step = goal->outline;
  goal->plan(step, context);
  if (step.changes()) {
    plan.steps.push_back(std::move(step));
    goals.push_back(std::move(goal));
  }
}

void add_last_reboot(Plan& plan, resources::Goals& goals, const std::string& recipe,
                     const resources::Services& services) {
  size_t first = goals.size();
  while (first > 0 && goals[first - 1]->batch != resources::k_reboot) {
    --first;
  }
  const resources::Machine& machine = services.machine;
  // A reboot step of the recipe's own already stands for what an earlier run left owing.
  const bool is_owed = first == 0 && host::Files().read(resources::reboot_mark(
                                         services.state, recipe)) == machine.facts.boot_id;
  if (is_owed || std::ranges::any_of(std::span(plan.steps).subspan(first), &Step::needs_reboot)) {
    add_if_needed(resources::implied_reboot({.id = "last"}, machine.self), first, plan, goals,
                  services);
  }
}

}  // namespace

void add_follow_ups(Plan& plan, resources::Goals& goals, const std::string& recipe,
                    const resources::Services& services) {
  for (auto& goal : resources::service_follow_ups(goals, services.machine)) {
    add_if_needed(std::move(goal), 0, plan, goals, services);
  }
  add_last_reboot(plan, goals, recipe, services);
}

}  // namespace provision::plan

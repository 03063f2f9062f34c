#include "engine/plan/plan.hpp"

#include <set>
#include <utility>

#include "engine/plan/space.hpp"
#include "engine/reboot.hpp"

namespace provision {
namespace {

Step plan_goal(const Goal& goal, Context& context) {
  Step step = goal.outline;
  context.named.add(subjects::k_loss, {}, step.id);
  goal.plan(step, context);
  context.named.paths.insert(goal.places.begin(), goal.places.end());
  if (step.changes()) {
    step.needs_reboot = (step.needs_reboot || goal.is_watched) && can_reboot(context.machine.facts);
    return step;
  }
  Step idle = goal.outline;
  idle.title = step.title;
  idle.notes.clear();
  idle.needs_root = false;
  return idle;
}

void add_steps(Plan& plan, const Goals& goals, Context& context) {
  Problems problems;
  std::set<std::string> unplanned;
  for (const auto& goal : goals) {
    const Step& outline = goal->outline;
    const size_t planned = plan.steps.size();
    context.earlier = plan.steps;
    // A goal that waits for a step that could not be planned would only repeat that step's problem.
    if (std::ranges::none_of(outline.waits_for,
                             [&](const auto& id) { return unplanned.contains(id); })) {
      problems.attempt(outline.position, [&] { plan.steps.push_back(plan_goal(*goal, context)); });
    }
    if (plan.steps.size() == planned) {
      unplanned.insert(outline.id);
    }
    if (host::interrupted()) {
      throw Interrupted("interrupted; nothing was changed");
    }
  }
  problems.throw_if_any();
}

}  // namespace

Totals Plan::totals() const {
  Totals totals;
  for (const auto& step : steps) {
    totals.changes += step.changes() ? 1 : 0;
    totals.download_bytes += step.download_bytes;
    totals.disk_bytes += step.disk_bytes;
    totals.sizes_known = totals.sizes_known && step.sizes_known;
  }
  return totals;
}

Plan make_plan(const Goals& goals, const Services& services, Depth depth, const LastGoals& last,
               Obstacles obstacles) {
  Context context{services, depth, obstacles};
  Plan plan;
  add_steps(plan, goals, context);
  plan.named = std::exchange(context.named, {});
  if (last) {
    add_steps(plan, last(plan.named), context);
  }
  plan.warnings = context.warnings;
  plan.unrecoverable = context.unrecoverable;
  if (depth == Depth::solve) {
    append(plan.warnings, require_space(plan, services));
  }
  const Machine& machine = services.machine;
  if (depth == Depth::solve && !machine.facts.image && !machine.facts.is_windows() &&
      std::ranges::any_of(plan.steps, &Step::disturbs_gpus)) {
    plan.gpu_processes = host::gpu_processes(machine.files(machine.self), machine.accounts);
    if (!machine.self.is_root()) {
      plan.warnings.emplace_back(
          "only root can see whether other users' processes are on the GPUs");
    }
  }
  return plan;
}

Step look_at(const Goal& goal, const Services& services) {
  Context context{services, Depth::look};
  return plan_goal(goal, context);
}

}  // namespace provision

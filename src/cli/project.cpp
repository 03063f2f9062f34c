#include "cli/project.hpp"

#include <fmt/core.h>

#include "base/quote.hpp"
#include "cli/defaults.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"
#include "host/system.hpp"
#include "plan/order.hpp"
#include "recipe/conditions.hpp"
#include "resources/kind.hpp"
#include "stack/expectation.hpp"
#include "stack/installed.hpp"

namespace provision::cli {
namespace {

EventSink sink_for(Console& console) {
  return [&console](const Event& event) { console.on(event); };
}

}  // namespace

Facts best_target(const recipe::Recipe& recipe, const stack::Catalog& catalog) {
  const auto request_on = [&](const Facts& facts) {
    const recipe::Part part = recipe.select(facts);
    return stack::Request{part.stack, part.resources, recipe.name, recipe.folder};
  };
  return stack::best_system(recipe.targets, request_on, catalog);
}

resources::Machine machine_for(const Options& options, const recipe::Recipe& recipe) {
  constexpr size_t k_largest_facts = size_t{1} << 20U;
  if (options.fresh) {
    return resources::Machine::imagine(best_target(recipe, stack::Catalog(options.catalog)),
                                       options.user);
  }
  resources::Machine machine =
      options.facts_file
          ? resources::Machine::imagine(
                read_facts_document(*options.facts_file,
                                    host::read_input(*options.facts_file, k_largest_facts)),
                options.user)
          : resources::Machine::open(options.root, options.user);
  for (const auto& target : recipe.targets) {
    recipe::require_target(target, machine.facts);
  }
  return machine;
}

Project::Project(const recipe::Recipe& recipe, resources::Machine for_machine,
                 const stack::Catalog& catalog, const Strings& upgrades)
    : name(recipe.name),
      texts(recipe.texts),
      machine(std::move(for_machine)),
      part(recipe.select(machine.facts)) {
  const resources::Setting setting{machine, [&] { return catalog.micromamba(machine.facts); }};
  stack::Request request{part.stack, part.resources, name, recipe.folder, upgrades};
  request.installed = stack::read_installed(request, setting);
  stack = stack::resolve(request, machine.facts, catalog);
  part.resources = stack.resources;
  goals = plan::order(resources::goals_of(part.resources, setting));
  expected = stack::expectation_of(request, stack, catalog, setting);
}

Workspace::Workspace(const Options& options, Console& console)
    : m_input(read_input(options)),
      m_project(m_input.recipe, machine_for(m_input.options, m_input.recipe),
                stack::Catalog(options.catalog), m_input.options.upgrades),
      m_state(state_directory(options, m_project.machine), m_project.machine),
      m_bench(m_project.machine, cache_directory(options, m_project.machine),
              network_of(options, m_project.machine)),
      m_downloader(fetch::Cache(cache_directory(options, m_project.machine) / "downloads"),
                   m_bench.network(), sink_for(console)),
      m_services{m_project.machine, m_state, m_downloader, m_bench, sink_for(console)} {
  host::catch_interrupts();
}

plan::Plan Workspace::plan(resources::Depth depth) const {
  plan::Plan plan = plan::make_plan(m_project.goals, m_services, depth);
  for (const auto& check : m_project.part.checks) {
    plan.checks.push_back(check.keys["run"].texts());
  }
  if (m_input.saved && depth == resources::Depth::solve) {
    plan::require_unmoved(m_input.saved->plan, plan, m_project.machine);
  }
  plan.warnings.insert(plan.warnings.begin(), m_project.stack.warnings.begin(),
                       m_project.stack.warnings.end());
  return plan;
}

std::string Workspace::heading() const {
  const resources::Machine& machine = m_project.machine;
  std::string where = machine.facts.image ? "the tree " + machine.root.str() : "this machine";
  where = machine.imagined ? "a new install" : where;
  const std::string& system = machine.facts.description;
  return fmt::format("{} {} on {}{}{}", machine.imagined ? "Preview of" : "Plan for",
                     m_project.name, where, system.empty() ? "" : " (" + system + ")",
                     machine.user && !machine.imagined ? ", for " + machine.user->name : "");
}

Lines Workspace::text_of(const plan::Plan& plan) const {
  Lines lines{{heading(), Tone::strong}};
  if (m_input.saved) {
    lines.push_back({"As saved, with sha256 " + m_input.saved->sha256.hex(), Tone::faint});
  }
  lines.emplace_back();
  append(lines, stack_text(m_project.stack.choices));
  append(lines, plan_text(plan, m_project.machine));
  if (!plan.checks.empty()) {
    lines.push_back({"Verification also runs:", Tone::strong});
    for (const auto& command : plan.checks) {
      lines.push_back({"   $ " + command_line(command)});
    }
  }
  append(lines, warnings_text(plan.warnings));
  return lines;
}

}  // namespace provision::cli

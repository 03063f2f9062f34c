#pragma once

#include "app/request.hpp"
#include "projects/projects.hpp"

namespace provision {

// Applies --gpu and --driver to a part's stack, and expands its project. For a run that may solve,
// that asks uv.
projects::Expansion expand_part(recipe::Part& part, const recipe::Recipe& recipe, Machine& machine,
                                const stack::Catalog& catalog, const PlanRequest& request,
                                const Lock* lock, Setting& setting, const EventSink& events);

// Returns the facts with that driver loaded. An empty one changes nothing.
Facts with_driver(Facts facts, const std::string& driver);
// Returns the names of --upgrade that are no component of a stack.
Strings packages_to_upgrade(const PlanRequest& request, const stack::Catalog& catalog);
// The result keeps a reference to the part and the machine.
std::function<Strings()> capabilities_for(const recipe::Part& part, const Machine& machine,
                                          const Target& target);

}  // namespace provision

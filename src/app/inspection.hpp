#pragma once

#include "app/workspace.hpp"
#include "engine/package_manager.hpp"
#include "inspect/inspect.hpp"

namespace provision {

struct Inspection {
  Path target;
  inspect::Report report;
  std::set<std::string> needed;  // The recipe names these packages, or depends on them.
};

// These replace the machine's own cards and driver.
struct GpuChoice {
  Strings cards;
  std::string driver;
};

// `target` is an environment's folder, a wheel, a library or a recipe, which may have several
// environments. Nothing of it is run.
std::vector<Inspection> inspect_target(const PlanRequest& request, const std::string& target,
                                       const GpuChoice& choice, const EventSink& events);

// Returns one request for each Python, with all that the recipe's steps ask of it.
std::vector<PythonRequest> pythons_of(const Project& project);
// The recipe's cards count, and the driver that the machine has once the recipe is applied.
inspect::Request request_for(const Project& project, GpuChoice choice,
                             const stack::Catalog& catalog, Strings& warnings);
// With `may_run`, the user's shell is started to learn its variables.
Inspection inspect_python(const Project& project, const PythonRequest& asked,
                          inspect::Request request, bool may_run, const stack::Catalog& catalog);

}  // namespace provision

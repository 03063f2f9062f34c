#include "app/stored_addresses.hpp"

#include "app/input.hpp"
#include "packages/pip/sources.hpp"

namespace provision {
namespace {

void add_addresses_in(const Value& value, ToolEnvironment& tools) {
  for (const auto& item : value.items) {
    add_addresses_in(item, tools);
  }
  const std::string stored = storable_address(value.text);
  // The user's own --mirror for the stored address wins.
  if (stored != value.text && !value.unresolved && tools.network().mirrored(stored) == stored) {
    tools.add_mirror({stored, tools.network().mirrored(value.text)});
  }
}

void add_addresses_in(const recipe::Part& part, ToolEnvironment& tools) {
  add_addresses_in(part.stack, tools);
  for (const auto& resource : part.resources) {
    if (resource.kind == "pip" || resource.kind == "conda_env") {
      add_addresses_in(resource.keys, tools);
    }
  }
}

}  // namespace

void restore_credentials(const Path& file, const PlanRequest& request, ToolEnvironment& tools) {
  // A failure is ignored: most undos need no index, and one that does reports its own error.
  best_effort([&] {
    if (host::Files().follow(file).type != FileType::regular) {
      return;
    }
    const recipe::Recipe recipe =
        recipe::load(file.str(), request.choices, whole_recipe_shape(request));
    add_addresses_in(recipe.body, tools);
    for (const auto& extra : recipe.extras) {
      add_addresses_in(extra.part, tools);
    }
  });
}

}  // namespace provision

#include "cli/stored_addresses.hpp"

#include "cli/input.hpp"
#include "resources/python/pip_sources.hpp"

namespace provision::cli {
namespace {

void add_addresses_in(const Value& value, resources::Workbench& bench) {
  for (const auto& item : value.items) {
    add_addresses_in(item, bench);
  }
  const std::string stored = resources::storable_address(value.text);
  // The user's own --mirror for the stored address wins.
  if (stored != value.text && !value.unresolved && bench.network().mirrored(stored) == stored) {
    bench.add_mirror({stored, bench.network().mirrored(value.text)});
  }
}

void add_addresses_in(const recipe::Part& part, resources::Workbench& bench) {
  add_addresses_in(part.stack, bench);
  for (const auto& resource : part.resources) {
    if (resource.kind == "pip" || resource.kind == "conda_env") {
      add_addresses_in(resource.keys, bench);
    }
  }
}

}  // namespace

void restore_credentials(const Path& file, const Options& options, resources::Workbench& bench) {
  // Most undos need no index, and one that does says so itself.
  Problems unreadable;
  unreadable.attempt({}, [&] {
    if (host::Files().follow(file).type != FileType::regular) {
      return;
    }
    const recipe::Recipe recipe = recipe::load(file.str(), options.choices, whole_recipe_shape());
    add_addresses_in(recipe.body, bench);
    for (const auto& extra : recipe.extras) {
      add_addresses_in(extra.part, bench);
    }
  });
}

}  // namespace provision::cli

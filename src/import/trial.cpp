#include "import/trial.hpp"

#include <set>

#include "engine/kind.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"

namespace provision::draft {
namespace {

// Returns the variables that stand for the start of an address.
std::set<std::string> address_variables(const Draft& draft) {
  std::set<std::string> names;
  for (const auto& environment : draft.environments) {
    Strings places{environment.pip.index};
    append(places, environment.pip.extra_indexes);
    append(places, environment.pip.find_links);
    for (const auto& place : places) {
      if (place.starts_with("${")) {
        names.insert(place.substr(2, place.find('}') - 2));
      }
    }
  }
  return names;
}

}  // namespace

recipe::Recipe recipe_of(const Draft& draft) {
  const std::string name = "(new recipe)";
  recipe::Choices choices{.extras = draft.gpu_stack.empty() ? Strings{} : Strings{"gpu"}};
  choices.texts[(host::working_folder() / name).str()] = {FileType::other, text_of(draft)};
  const auto addresses = address_variables(draft);
  for (const auto& variable : variables_of(draft)) {
    choices.variables[variable] =
        addresses.contains(variable) ? "https://example.invalid" : "value-of-a-secret";
  }
  return recipe::load(
      name, choices,
      recipe::recipe_shape(resource_shape(), stack::stack_shape(stack::built_in_catalog())));
}

stack::Request request_of(const Draft& draft, const Facts& facts) {
  const recipe::Recipe recipe = recipe_of(draft);
  const recipe::Part part = recipe.select(facts);
  return {part.stack, part.resources, recipe.name, recipe.folder};
}

}  // namespace provision::draft

#include "draft/trial.hpp"

#include "host/system.hpp"
#include "resources/kind.hpp"

namespace provision::draft {
namespace {

bool is_address(const Draft& draft, const std::string& variable) {
  Strings places;
  for (const auto& environment : draft.environments) {
    places.push_back(environment.pip.index);
    append(places, environment.pip.extra_indexes);
    append(places, environment.pip.find_links);
  }
  return std::ranges::any_of(
      places, [&](const auto& place) { return place.starts_with("${" + variable + "}"); });
}

}  // namespace

recipe::Recipe recipe_of(const Draft& draft) {
  const std::string name = "(new recipe)";
  recipe::Choices choices{.extras = draft.gpu_stack.empty() ? Strings{} : Strings{"gpu"}};
  choices.texts[(host::working_folder() / name).str()] = {FileType::other, text_of(draft)};
  for (const auto& variable : variables_of(draft)) {
    choices.variables[variable] =
        is_address(draft, variable) ? "https://example.invalid" : "value-of-" + variable;
  }
  return recipe::load(name, choices,
                      recipe::recipe_shape(resources::resource_shape(), stack::stack_shape()));
}

stack::Request request_of(const Draft& draft, const Facts& facts) {
  const recipe::Recipe recipe = recipe_of(draft);
  const recipe::Part part = recipe.select(facts);
  return {part.stack, part.resources, recipe.name, recipe.folder};
}

}  // namespace provision::draft

#include "import/completion.hpp"

#include <set>

#include "engine/kind.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"
#include "stack/candidates.hpp"
#include "stack/read_constraints.hpp"
#include "stack/releases.hpp"
#include "stack/select.hpp"

namespace provision::draft {
namespace {

struct Verdict {
  stack::Constraints constraints;
  stack::Options chosen;  // Empty if the versions clash.

  [[nodiscard]] std::string version_of(const std::string& component) const {
    const stack::Option* option = stack::find_option(chosen, component);
    return option != nullptr ? stack::first_numbers(option->version, 2) : "";
  }

  // Null unless the packages name it, and it is built for CUDA.
  [[nodiscard]] const stack::Constraint* for_gpu(const std::string& component) const {
    const auto found = constraints.parts.find(component);
    const bool is_there = found != constraints.parts.end() && found->second.is_named;
    return is_there && !found->second.for_cpu ? &found->second : nullptr;
  }
};

Verdict judge(const Draft& draft, const Facts& facts, const stack::Catalog& catalog) {
  const stack::Request request = request_of(draft, facts);
  const stack::Site site{request.stack, request.folder, facts, catalog};
  Verdict verdict{stack::constraints_of(request, site)};
  if (stack::can_meet(verdict.constraints, site)) {
    verdict.chosen = stack::choose(verdict.constraints, site);
  }
  return verdict;
}

bool has_match(const Items& items, const Strings& globs) {
  return std::ranges::any_of(items, [&](const Item& item) {
    return std::ranges::any_of(
        globs, [&](const std::string& glob) { return matches_glob(glob, to_lower(item.text)); });
  });
}

// TensorFlow's wheels load a CUDA that they do not bring, unless they are asked to.
void add_toolkit(Draft& draft, const Facts& facts, const stack::Catalog& catalog) {
  Draft whole = draft;
  whole.gpu_stack.push_back({"cuda: {from: conda}", "TensorFlow's wheel must find these"});
  whole.gpu_stack.push_back({"cudnn: {from: conda}"});
  const Environment& environment = draft.environments.front();
  if (has_match(environment.pip.packages, {"nvidia?cudnn*"})) {
    whole.gpu_stack.pop_back();
  }
  const bool has_forge =
      environment.channels.empty() || includes(environment.channels, "conda-forge");
  if (has_forge && !judge(whole, facts, catalog).chosen.empty()) {
    draft = whole;
  } else if (!has_match(environment.conda, {"*cudatoolkit*"})) {
    draft.notes.emplace_back(
        "TensorFlow's wheel needs CUDA and cuDNN, which the file does not bring; `provision "
        "versions --tensorflow VERSION` names those to add under `stack`");
  }
}

}  // namespace

Facts facts_for(const Draft& draft, bool is_for_windows, const stack::Catalog& catalog) {
  const bool windows = draft.os.empty() ? is_for_windows : draft.os == "windows";
  Facts facts =
      catalog.fresh_facts({Value::map_of({{"os", Value::of(windows ? "windows" : "linux")}})});
  facts.container = true;  // So that the driver is no part of the question.
  return facts;
}

void add_python(Draft& draft, const std::string& version, const std::string& why) {
  const bool is_range = version.find_first_of("<>=!") == 0;
  Items& packages = draft.environments.front().conda;
  packages.insert(packages.begin(),
                  {"python" + (version.empty() || is_range ? version : "=" + version), why});
}

void choose_python(Draft& draft, const std::string& own, const Facts& facts,
                   const stack::Catalog& catalog) {
  Draft open = draft;
  add_python(open, "", "the file names none; --python chooses one");
  const Verdict verdict = judge(open, facts, catalog);
  if (!own.empty()) {
    Draft same = draft;
    add_python(same, own, "the file names none, and this machine has that one");
    if (!judge(same, facts, catalog).chosen.empty()) {
      draft = same;
      return;
    }
  }
  if (verdict.version_of("python").empty()) {
    draft = open;
  } else {
    add_python(draft, verdict.version_of("python"), "the file names none; the newest that suits");
  }
}

void add_gpu_part(Draft& draft, const Facts& facts, const stack::Catalog& catalog) {
  const Verdict verdict = judge(draft, facts, catalog);
  Environment& environment = draft.environments.front();
  const Strings gpu_packages{"cupy*", "*-gpu*", "*-cu1?*", "*=*cuda*", "*=*gpu*"};
  const bool conda_is_for_gpu = has_match(environment.conda, gpu_packages);
  const stack::Constraint* cuda = verdict.for_gpu("cuda");
  if (cuda != nullptr && !cuda->is_wheel && !cuda->mentioned(true).empty()) {
    const std::string named = cuda->mentioned(true).front();
    environment.cuda =
        contains(named, ".") ? stack::first_numbers(named, 2) : verdict.version_of("cuda");
  } else if (conda_is_for_gpu) {
    environment.cuda = verdict.version_of("cuda");
  }
  const stack::Constraint* tensorflow =
      verdict.for_gpu(catalog.framework(stack::Packaging::toolkit).name);
  const bool has_framework = std::ranges::any_of(
      catalog.frameworks(),
      [&](const stack::Framework& each) { return verdict.for_gpu(each.name) != nullptr; });
  if (!has_framework && cuda == nullptr && !conda_is_for_gpu &&
      !has_match(environment.pip.packages, gpu_packages)) {
    return;
  }
  draft.gpu_stack = {{"gpu: true", "installs a driver if none serves, and verifies"}};
  if (tensorflow != nullptr && tensorflow->sources == Strings{"pip"} && !verdict.chosen.empty() &&
      !has_match(environment.pip.packages, {"*and?cuda*", "nvidia?cuda?runtime*"})) {
    add_toolkit(draft, facts, catalog);
  }
}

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

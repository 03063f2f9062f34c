#include "import/completion.hpp"

#include <fmt/core.h>

#include <set>

#include "engine/kind.hpp"
#include "host/system.hpp"
#include "kinds/kinds.hpp"
#include "packages/pip/requirement.hpp"
#include "stack/candidates.hpp"
#include "stack/indexes.hpp"
#include "stack/read_constraints.hpp"
#include "stack/releases.hpp"
#include "stack/select.hpp"
#include "util/versions/pep440.hpp"

namespace provision::draft {
namespace {

struct Verdict {
  stack::Constraints constraints;
  stack::Options chosen;  // It is empty if the versions clash.

  [[nodiscard]] std::string version_of(const std::string& component) const {
    const stack::Option* option = stack::find_option(chosen, component);
    return option != nullptr ? stack::first_numbers(option->version, 2) : "";
  }

  // Returns null unless the packages name it, and it is built for CUDA.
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
  if (has_match(environment.pip_packages(), {"nvidia?cudnn*"})) {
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

// The catalog's rows start after these releases of PyTorch, so thresholds give their newest Python.
std::string python_of_old_torch(const Verdict& verdict, const stack::Catalog& catalog) {
  const std::string& torch = catalog.framework(stack::Packaging::indexes).name;
  const std::string stem = torch + "-ends-at-python-";
  const Strings pins = verdict.constraints.has(torch)
                           ? verdict.constraints.parts.at(torch).mentioned(true)
                           : Strings{};
  for (const auto& row : catalog.rows("thresholds")) {
    const std::string& name = row["name"].text;
    if (!pins.empty() && name.starts_with(stem) && catalog.meets_threshold(name, pins.front())) {
      return name.substr(stem.size());
    }
  }
  return "";
}

// Returns whether a package brings a PyTorch that the file does not name, and that has CUDA.
bool brings_torch(const Environment& environment, const Verdict& verdict, const Facts& facts,
                  const stack::Catalog& catalog) {
  const PipPart& pip = environment.pip;
  const stack::Indexes indexes = stack::indexes_of(Value::map_of(
      {{"index", Value::of(pip.index)}, {"extra_indexes", Value::list_of(pip.extra_indexes)}}));
  if (verdict.constraints.has(catalog.framework(stack::Packaging::indexes).name) ||
      indexes.lack_cuda(facts)) {
    return false;
  }
  const Strings bringers = catalog.packages("brings-pytorch");
  return std::ranges::any_of(pip.packages, [&](const Item& item) {
    const PipRequirement requirement = PipRequirement::parse_any(item.text);
    const auto has_it = [&](const std::string& extra) {
      return includes(bringers, fmt::format("{}[{}]", requirement.name(), extra));
    };
    return marker_holds(requirement, facts, "") != false &&
           (includes(bringers, requirement.name()) ||
            std::ranges::any_of(requirement.extras(), has_it));
  });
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
  const bool is_range = version.find_first_of("<>=!~") == 0;
  Items& packages = draft.environments.front().conda;
  packages.insert(packages.begin(),
                  {"python" + (version.empty() || is_range ? version : "=" + version), why});
}

bool allows_python(const std::string& range, const std::string& version) {
  const std::string release = split(version, '.').size() > 2 ? version : version + ".99";
  return range.empty() || std::ranges::all_of(split(range, ','), [&](const std::string& specifier) {
           return versions::pep440::satisfies(release, specifier);
         });
}

void choose_python(Draft& draft, const std::string& own, const Facts& facts,
                   const stack::Catalog& catalog) {
  const std::string range = draft.requires_python;
  const std::string asked = range.empty() ? "the file names none" : "the file asks for " + range;
  Draft open = draft;
  add_python(open, range, asked + "; --python chooses one");
  const Verdict verdict = judge(open, facts, catalog);
  if (const std::string last = python_of_old_torch(verdict, catalog);
      !last.empty() && allows_python(range, last)) {
    add_python(draft, last, asked + "; the newest that this PyTorch has wheels for");
    return;
  }
  if (!own.empty() && allows_python(range, stack::first_numbers(own, 2))) {
    Draft same = draft;
    add_python(same, allows_python(range, own) ? own : stack::first_numbers(own, 2),
               asked + ", and this machine has that one");
    if (!judge(same, facts, catalog).chosen.empty()) {
      draft = same;
      return;
    }
  }
  const std::string newest = verdict.version_of("python");
  if (newest.empty() || !allows_python(range, newest)) {
    draft = open;
  } else {
    add_python(draft, newest, asked + "; the newest that suits");
  }
}

void add_index_of_build(Draft& draft, const stack::Catalog& catalog) {
  PipPart& pip = draft.environments.front().pip;
  if (!pip.index.empty() || !pip.extra_indexes.empty() || !pip.find_links.empty()) {
    return;
  }
  const stack::Framework& torch = catalog.framework(stack::Packaging::indexes);
  for (const auto& item : pip.packages) {
    const PipRequirement requirement = PipRequirement::parse_any(item.text);
    const std::string pin = requirement.name() + join(requirement.specifiers(), ",");
    if (requirement.is_direct() || !contains(pin, "+")) {
      continue;
    }
    const Value& index = catalog.row("pytorch_indexes", "cuda", stack::cuda_of_tag(pin));
    if (!index.is_set() ||
        (requirement.name() != torch.package() && !includes(torch.pairs, requirement.name()))) {
      draft.notes.push_back(pin + " is not on PyPI; add its index under `extra_indexes`");
    } else if (!includes(pip.extra_indexes, index["url"].text)) {
      pip.extra_indexes.push_back(index["url"].text);
      draft.notes.push_back(
          fmt::format("{} is not on PyPI, so {} is added", pin, index["url"].text));
    }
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
      !brings_torch(environment, verdict, facts, catalog) &&
      !has_match(environment.pip_packages(), gpu_packages)) {
    return;
  }
  draft.gpu_stack = {{"gpu: true", "installs a driver if none serves, and verifies"}};
  if (tensorflow != nullptr && tensorflow->sources == Strings{"pip"} && !verdict.chosen.empty() &&
      !has_match(environment.pip_packages(), {"*and?cuda*", "nvidia?cuda?runtime*"})) {
    add_toolkit(draft, facts, catalog);
  }
}

namespace {

// Returns the variables that stand for the start of an address.
std::set<std::string> address_variables(const Draft& draft) {
  std::set<std::string> names;
  for (const auto& environment : draft.environments) {
    Strings places;
    for (const PipPart* pip : environment.pip_parts()) {
      places.push_back(pip->index);
      append(places, pip->extra_indexes);
      append(places, pip->find_links);
    }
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

#include "projects/projects.hpp"

#include <fmt/core.h>

#include "engine/keys.hpp"
#include "projects/conda_projects.hpp"
#include "projects/gpu_keys.hpp"
#include "projects/uv_projects.hpp"
#include "stack/packages.hpp"
#include "stack/place.hpp"

namespace provision::projects {

namespace {

// Under --root, the folder may be named as the tree sees it, or as this machine does.
Path place_of_project(const Value& key, const Path& folder, const Machine& machine) {
  const Path path = folder.at(machine.user ? with_home(key.text, machine) : key.text);
  return machine.is_tree() && path.is_within(machine.root)
             ? Path() / path.str().substr(machine.root.str().size())
             : path;
}

// Such packages choose a build of PyTorch that the stack cannot foresee, so they are solved first.
bool has_indirect_framework(const Value& stack, const stack::Catalog& catalog) {
  if (stack::source_of(stack["python"]) != "uv" || !stack.has("packages")) {
    return false;
  }
  bool brings_one = false;
  for (const auto& spec : stack["packages"].each()) {
    const auto mention = stack::mention_in(spec, "pip", catalog);
    if (mention && catalog.framework(mention->component) != nullptr) {
      return false;
    }
    brings_one =
        brings_one ||
        std::ranges::any_of(catalog.packages("brings-pytorch"), [&](const std::string& name) {
          return name == stack::package_in(spec, "pip").package ||
                 (contains(name, "[") && spec.text.starts_with(name));
        });
  }
  return brings_one &&
         std::ranges::none_of(catalog.frameworks(),
                              [&](const stack::Framework& each) { return stack.has(each.name); });
}

}  // namespace

std::optional<ProjectFile> project_of(const Value& stack, const Path& folder,
                                      const Machine& machine) {
  const Value* key = stack.find("project");
  if (key == nullptr) {
    return std::nullopt;
  }
  const Path path = place_of_project(*key, folder, machine);
  auto project = find_project(path, files_of(machine));
  if (!project) {
    throw Error(
        fmt::format("there is no project at {}{}", path.str(),
                    machine.is_tree() ? " in the tree" : ""),
        machine.is_tree()
            ? "copy the project into the tree first"
            : "name a folder with a file such as pyproject.toml or requirements.txt, or that file",
        key->position);
  }
  if (machine.facts.is_windows()) {
    throw Error("projects are applied on Linux only",
                "`provision import` makes a recipe of its file", key->position);
  }
  return project;
}

void credit_project(stack::Resolution& resolution, const Expansion& expansion,
                    const stack::Catalog& catalog) {
  // The solve will close what the files leave open.
  if (expansion.pins) {
    std::erase_if(resolution.warnings,
                  [&](const std::string& text) { return includes(resolution.open_ranges, text); });
  }
  for (auto& choice : resolution.choices) {
    const bool is_framework = choice.is_judged && catalog.framework(choice.component) != nullptr;
    if (is_framework && !choice.for_cpu && resolution.needs_gpu) {
      add_once(resolution.own_frameworks, choice.component);
    }
    if (choice.component == "python" && expansion.pins) {
      choice.reason = "it suits " + expansion.project->title();
      choice.remark.clear();
    } else if (choice.is_judged) {
      choice.reason = "for " + expansion.project->title();
    }
  }
}

Expansion expand(recipe::Part& part, const Request& request) {
  Expansion expansion;
  try {
    expansion.project = project_of(part.stack, request.recipe.folder, request.machine);
  } catch (const Error& error) {
    if (!request.may_be_missing) {
      throw;
    }
    expansion.warnings.push_back(std::string("the project is not checked: ") + error.what());
  }
  part.stack.erase("project");
  if (!expansion.project) {
    if (!request.facts.is_windows() && has_indirect_framework(part.stack, request.catalog)) {
      expansion.project = ProjectFile{};
      expand_uv(part, request, expansion);
    }
    return expansion;
  }
  request.machine.project = expansion.project->folder;
  const Format format = expansion.project->format;
  if (format == Format::conda) {
    expand_conda(part, request, expansion);
  } else {
    (format == Format::pixi ? expand_pixi : expand_uv)(part, request, expansion);
  }
  return expansion;
}

}  // namespace provision::projects

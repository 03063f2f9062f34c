#include "stack/no_gpu.hpp"

#include <fmt/core.h>

#include "packages/pip/dependencies.hpp"
#include "util/redact.hpp"

namespace provision::stack {
namespace {

Error beside_no_gpu(const std::string& what, const Position& position) {
  return Error("`gpu: none` cannot go with " + what, "leave one of the two out", position);
}

void refuse_gpu_keys(const Value& stack) {
  for (const auto& card : stack["gpu"].each()) {
    if (to_lower(card.text) != "none") {
      throw beside_no_gpu("the card " + card.text, card.position);
    }
  }
  Strings keys{"driver", "cuda", "cudnn", "tensorrt"};
  keys.insert(keys.end(), k_add_ons.begin(), k_add_ons.end());
  for (const auto& key : keys) {
    if (is_on(stack[key])) {
      throw beside_no_gpu("`" + key + "`", stack[key].key_position);
    }
  }
}

void refuse_gpu_build(const Framework& framework, const Site& site) {
  const Value& words = site.stack[framework.name];
  if (framework.packaging == Packaging::wheels) {
    throw beside_no_gpu(framework.name + ", of which the catalog knows no build for the CPU",
                        words.is_set() ? words.key_position : site.stack.position);
  }
  if (const Value* build = words.find("build"); build != nullptr && !contains(build->text, "cpu")) {
    throw beside_no_gpu("the build " + build->text, build->position);
  }
  const Indexes indexes = indexes_at(words["index"].text);
  if (indexes.tags.empty() ? indexes.has_pypi && !indexes.lack_cuda(site.facts)
                           : indexes.tags.front() != "cpu") {
    throw beside_no_gpu(
        fmt::format("the index {}, whose builds are for a GPU", redact(words["index"].text)),
        words["index"].position);
  }
}

void refuse_gpu_package(const Value& spec, const std::string& from, const Catalog& catalog) {
  const auto mention = mention_in(spec, from, catalog);
  if (mention &&
      (mention->component == "cuda" || is_library(mention->component) || !mention->build.empty() ||
       (catalog.framework(mention->component) != nullptr &&
        (contains(spec.text, "cuda") || contains(spec.text, "gpu"))))) {
    throw beside_no_gpu("the package " + redact(spec.text), spec.position);
  }
}

// The stack does not choose what the recipe's own resources install.
void judge_own_resource(const Resource& resource, Constraints& constraints, const Site& site) {
  const bool is_pip = resource.kind == "pip";
  const Indexes indexes = is_pip ? indexes_of(resource.keys) : Indexes{};
  for (const auto& tag : indexes.tags) {
    if (!cuda_of_tag(tag).empty()) {
      throw beside_no_gpu("an index for CUDA " + cuda_of_tag(tag), resource.position);
    }
  }
  const Framework& torch = site.catalog.framework(Packaging::indexes);
  for (const auto& spec : resource.keys["packages"].each()) {
    refuse_gpu_package(spec, is_pip ? "pip" : "conda", site.catalog);
    if (is_pip && package_in(spec, "pip").package == torch.package() && !lacks_cuda(spec.text) &&
        !indexes.lack_cuda(site.facts) && !constraints.has(torch.name)) {
      add_once(constraints.warnings,
               fmt::format("`gpu: none` does not choose the build of a `pip` resource's {0}; list "
                           "{0} in the stack's `packages`, or give the resource `index: {1}`",
                           torch.package(), fill_placeholders(torch.index, {{"tag", "cpu"}})));
    }
  }
}

}  // namespace

void take_cpu_builds(Constraints& constraints, const Request& request, const Site& site) {
  refuse_gpu_keys(site.stack);
  for (const auto& framework : site.catalog.frameworks()) {
    if (constraints.has(framework.name)) {
      refuse_gpu_build(framework, site);
      constraints.parts.at(framework.name).for_cpu = true;
    }
  }
  for (const auto& spec : site.stack["packages"].each()) {
    refuse_gpu_package(spec, manager_of(spec.text, "pip", site.catalog), site.catalog);
  }
  for (const auto& resource : request.resources) {
    if (place_of(resource)) {
      judge_own_resource(resource, constraints, site);
    }
  }
}

Strings gpu_wheels_of(const Framework& framework, const SitePackages& site, const Facts& facts) {
  const auto is_other = [&](const std::string& name) {
    const bool is_for_gpu =
        name.starts_with("nvidia-") || contains(name, "cuda") || name.ends_with("-gpu");
    return !is_for_gpu || !site.is_from_an_index(name);
  };
  Strings brought = framework.pip;
  append(brought, site.dependencies_of(framework.package(), true));
  std::erase_if(brought, is_other);
  const Dependencies dependencies(site, facts);
  PackageNames wheels = dependencies.closure_of(brought, Dependencies::Extras::all).installed;
  std::erase_if(wheels, is_other);
  if (wheels.empty()) {
    return {};
  }
  Strings others;
  for (const auto& entry : site.versions()) {
    if (!wheels.contains(entry.first)) {
      others.push_back(entry.first);
    }
  }
  for (const auto& needed : dependencies.closure_of(others).installed) {
    wheels.erase(needed);
  }
  return {wheels.begin(), wheels.end()};
}

}  // namespace provision::stack

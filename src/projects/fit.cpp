#include "projects/fit.hpp"

#include <fmt/core.h>

#include "packages/pip/direct.hpp"
#include "projects/pins.hpp"
#include "stack/cards.hpp"
#include "stack/cuda_compat.hpp"
#include "stack/indexes.hpp"
#include "stack/packages.hpp"
#include "stack/read_constraints.hpp"
#include "stack/refusal.hpp"
#include "stack/releases.hpp"

namespace provision::projects {

namespace {

bool has_any(const Pins& pins, const Strings& globs) {
  return std::ranges::any_of(pins, [&](const PinnedPackage& pin) {
    return std::ranges::any_of(
        globs, [&](const std::string& glob) { return matches_glob(glob, pin.name); });
  });
}

// Returns "cu126" for 2.9.1+cu126.
std::string build_tag_in(const std::string& version) {
  return contains(version, "+") ? version.substr(version.find('+') + 1) : "";
}

std::string edit_for(const Steering& steering, const ProjectFile& project) {
  const std::string bounds = join(steering.constraints, " ");
  if (steering.index.empty() || !project.is_binding() || project.format == Format::pylock) {
    return fmt::format("let the project take {}{}", split_words(bounds).front(),
                       steering.index.empty() ? "" : " from " + steering.index);
  }
  return fmt::format("run `uv add {} --index pytorch={}`, and mark that index `explicit = true`",
                     replace_all(bounds, "+" + build_tag_in(steering.constraints.front()), ""),
                     steering.index);
}

}  // namespace

std::string cuda_extra_of(const std::string& version, const stack::Catalog& catalog) {
  const std::string& name = catalog.framework(stack::Packaging::toolkit).name;
  const Value& row = catalog.row(name, "version", stack::first_numbers(version, 2));
  return (row.is_set() ? row : *stack::releases_in(catalog.rows(name)).front().row)["extra"].text;
}

Strings framework_pins(const Pins& pins, const stack::Catalog& catalog) {
  const std::string& torch = catalog.framework(stack::Packaging::indexes).package();
  const std::string plugins = catalog.package("plugin-wheel", "*");
  const bool has_gpu_framework = has_any(pins, {torch, plugins});
  Strings requirements;
  for (const auto& pin : pins) {
    const auto mention = stack::mention_in(Value::of(pin.name), "pip", catalog);
    const stack::Framework* framework = mention ? catalog.framework(mention->component) : nullptr;
    // Beside a framework that has CUDA, another usually only reads data or writes logs.
    const bool counts =
        framework != nullptr && (framework->packaging == stack::Packaging::plugin
                                     ? has_any(pins, {plugins}) || !has_gpu_framework
                                     : !framework->loads_toolkit() || !has_gpu_framework);
    // The catalog knows the CUDA of PyTorch's builds, but only the wheels know that of a new
    // release.
    const bool tells_cuda =
        matches_glob("nvidia-cuda-runtime*", pin.name) && has_any(pins, {torch}) &&
        !has_any(pins, {plugins}) &&
        !catalog.row("pytorch", "version", stack::leading_version(version_in(pins, torch)))
             .is_set();
    if (counts && framework->loads_toolkit() && has_any(pins, {"nvidia-cudnn*"})) {
      requirements.push_back(
          fmt::format("{}[{}]=={}", pin.name, cuda_extra_of(pin.version, catalog), pin.version));
    } else if (counts || tells_cuda || matches_glob(plugins, pin.name)) {
      requirements.push_back(pin.source.direct.empty() || !is_source_build(pin.source)
                                 ? pin.name + "==" + pin.version
                                 : pin.name);
    }
  }
  return requirements;
}

bool uses_gpu(const Strings& names, const stack::Catalog& catalog) {
  Strings globs = catalog.packages("gpu-packages");
  append(globs, catalog.packages("brings-pytorch"));
  for (const auto& framework : catalog.frameworks()) {
    append(globs, framework.pip);
  }
  return std::ranges::any_of(names, [&](const std::string& name) {
    return std::ranges::any_of(globs,
                               [&](const std::string& glob) { return matches_glob(glob, name); });
  });
}

Fit::Fit(Value stack, Facts facts, const stack::Catalog& catalog)
    : m_stack(std::move(stack)),
      m_facts(std::move(facts)),
      m_catalog(catalog),
      m_torch(catalog.framework(stack::Packaging::indexes)),
      m_is_for_cpu(stack::wants_no_gpu(m_stack)) {}

stack::Request Fit::request_for(const Strings& requirements) const {
  const Value& python = m_stack["python"];
  const Value keys = Value::map_of(
      {{"python", Value::of(without_trailing_slashes(python["prefix"].text) + "/bin/python")},
       {"packages", Value::list_of(requirements)}});
  return {m_stack, {{"pip", keys}}, "project"};
}

bool Fit::admits(const Strings& requirements, const Facts& facts) const {
  return requirements.empty() || stack::has_solution(request_for(requirements), facts, m_catalog);
}

bool Fit::fits(const Pins& pins) const {
  if (m_is_for_cpu) {
    const std::string version = version_in(pins, m_torch.package());
    return version.empty() || build_tag_in(version) == "cpu" ||
           (build_tag_in(version).empty() && !has_any(pins, {"nvidia-*"}));
  }
  return admits(framework_pins(pins, m_catalog), m_facts);
}

std::string Fit::index_of(const std::string& tag) const {
  return m_catalog.row("pytorch_indexes", "cuda", stack::cuda_of_tag(tag))["url"].text_or(
      fill_placeholders(m_torch.index, {{"tag", tag}}));
}

// The pairs refuse to load beside a torch of another build.
std::optional<Steering> Fit::to_other_build(const Value& row, const Pins& pins) const {
  const std::string& release = row["version"].text;
  const bool is_same = stack::leading_version(version_in(pins, m_torch.package())) == release;
  Strings tags{"cpu"};
  if (!m_is_for_cpu) {
    Strings builds = row["builds"].texts();
    // Such wheels on PyPI load the CUDA libraries of PyPI's torch, whose names hold the major.
    if (has_any(pins, m_catalog.packages("tied-to-pypi-pytorch"))) {
      std::erase_if(builds, [&](const std::string& cuda) {
        return stack::first_numbers(cuda, 1) != stack::first_numbers(row["pypi"].text, 1);
      });
    }
    std::ranges::sort(builds, std::greater<>(), stack::dotted);
    // A build of a later CUDA than the driver's runs, but cannot compile kernels as it runs.
    const std::string driver = stack::leading_version(m_facts.installed_driver());
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
    std::stable_partition(builds.begin(), builds.end(), [&](const std::string& cuda) {
      return driver.empty() ||
             stack::dotted(m_catalog.row("cuda", "version", cuda)["driver"].text_or("0")) <=
                 stack::dotted(driver + ".9999");
    });
    tags.clear();
    std::ranges::transform(builds, std::back_inserter(tags), stack::tag_of);
  }
  for (const auto& tag : tags) {
    Steering steering{{fmt::format("{}=={}+{}", m_torch.package(), release, tag)}, index_of(tag)};
    if (!m_is_for_cpu && !admits(steering.constraints, m_facts)) {
      continue;
    }
    for (const auto& pair : m_torch.pairs) {
      const std::string own = stack::leading_version(version_in(pins, pair));
      const std::string listed =
          row[pair + "_for"][stack::cuda_of_tag(tag)].text_or(row[pair].text);
      if (!own.empty()) {
        steering.constraints.push_back(
            fmt::format("{}=={}+{}", pair, is_same || listed.empty() ? own : listed, tag));
      }
    }
    return steering;
  }
  return std::nullopt;
}

std::vector<Steering> Fit::steerings(const Pins& pins, const std::string& python) const {
  const std::string& torch = m_torch.package();
  const std::string solved = stack::leading_version(version_in(pins, torch));
  if (solved.empty()) {
    return {};
  }
  std::optional<Steering> same_release;
  std::optional<Steering> earlier_release;
  std::string of_pypi;
  if (m_is_for_cpu) {
    same_release = to_other_build(Value::map_of({{"version", Value::of(solved)}}), pins);
  }
  for (const auto& release : stack::releases_in(m_catalog.rows(m_torch.name))) {
    if (std::is_gt(stack::dotted(release.version) <=> stack::dotted(solved)) ||
        !stack::is_in_range(stack::first_numbers(python, 2), (*release.row)["python"].text)) {
      continue;
    }
    auto& other = release.version == solved ? same_release : earlier_release;
    if (!other) {
      other = to_other_build(*release.row, pins);
    }
    if (!m_is_for_cpu && admits({torch + "==" + release.version}, m_facts)) {
      of_pypi = of_pypi.empty() ? torch + "<=" + release.version : of_pypi;
    } else if (!of_pypi.empty()) {
      of_pypi += ",!=" + release.version;
    }
  }
  std::vector<Steering> all;
  for (const auto& steering :
       {same_release, of_pypi.empty() ? std::nullopt : std::optional(Steering{{of_pypi}}),
        earlier_release}) {
    if (steering) {
      all.push_back(*steering);
    }
  }
  return all;
}

Strings Fit::pairings(const Pins& pins) const {
  const Value& row = m_catalog.row(m_torch.name, "version",
                                   stack::leading_version(version_in(pins, m_torch.package())));
  Strings constraints;
  for (const auto& pair : m_torch.pairs) {
    const std::string own = stack::leading_version(version_in(pins, pair));
    const bool takes_later = includes(row["also_takes"].texts(), pair + ">=" + row[pair].text);
    if (!own.empty() && row.has(pair) && !takes_later &&
        stack::dotted(own) > stack::dotted(row[pair].text)) {
      constraints.push_back(pair + "<=" + row[pair].text);
    }
  }
  return constraints;
}

std::optional<Steering> Fit::steering_to(const std::string& installed) const {
  const std::string tag = build_tag_in(installed);
  if (m_is_for_cpu ? tag != "cpu" : stack::cuda_of_tag(tag).empty()) {
    return std::nullopt;
  }
  return Steering{{m_torch.package() + "==" + installed}, index_of(tag)};
}

std::string Fit::least_driver(const Strings& requirements) const {
  const std::string present = stack::leading_version(m_facts.installed_driver());
  Facts facts = m_facts;
  facts.driver_on_disk.clear();
  for (const auto& row :
       present.empty() ? std::vector<Value>{} : m_catalog.rows("driver_branches")) {
    facts.driver = row["version"].text;
    if (std::is_gt(stack::dotted(facts.driver) <=> stack::dotted(present)) &&
        admits(requirements, facts)) {
      return row["version"].text;
    }
  }
  return "";
}

Error Fit::refusal(const Pins& pins, const std::string& python, const ProjectFile& project) const {
  const Strings requirements = framework_pins(pins, m_catalog);
  Problem problem{
      fmt::format("{} gives a torch with CUDA, and the recipe says `gpu: none`", project.title())};
  if (!m_is_for_cpu) {
    const stack::Request request = request_for(requirements);
    const stack::Site site{request.stack, request.folder, m_facts, m_catalog};
    problem = stack::explain_clash(stack::constraints_of(request, site), site);
    problem.details.insert(problem.details.begin(), fmt::format("{} comes to {}", project.title(),
                                                                join(requirements, ", ")));
  }
  Strings ways;
  if (const auto all = steerings(pins, python); !all.empty()) {
    const Steering& first = all.front();
    ways.push_back(edit_for(
        first.index.empty() ? Steering{{split(first.constraints.front(), ',').front()}} : first,
        project));
  }
  if (!m_is_for_cpu && stack::compat_would_serve(request_for(requirements), m_facts, m_catalog)) {
    ways.emplace_back(
        "keep this driver, with no root, by a recipe with `stack: {project: ., cuda_compat: "
        "true}`");
  }
  if (const std::string driver = m_is_for_cpu ? "" : least_driver(requirements); !driver.empty()) {
    ways.push_back(fmt::format(
        "install driver {0} or later, as a recipe with `stack: {{project: ., driver: {0}}}` does",
        driver));
  }
  problem.hint =
      ways.empty() ? "let the project take a release that supports this card" : join(ways, "; or ");
  return Error(problem);
}

}  // namespace provision::projects

// This file finds the faults that a recipe holds before anything is installed.
#include <fmt/core.h>

#include "doctor/machine/checks.hpp"
#include "stack/releases.hpp"

namespace provision::doctor {
namespace {

using namespace stack;

// Returns the component's version if the recipe names one series, or else "".
std::string named_version(const Value& component) {
  const std::string& text = component.has("version") ? component["version"].text : component.text;
  return leading_version(text) == text ? text : "";
}

void check_pythons(Context& context, const Value& stack) {
  const std::string python = named_version(stack["python"]);
  for (const auto& each : context.catalog.frameworks()) {
    const std::string& framework = each.name;
    const std::string version = named_version(stack[framework]);
    Strings ranges;
    for (const auto& row : context.catalog.rows(framework)) {
      if (is_within(version, row["version"].text) || is_within(row["version"].text, version)) {
        ranges.push_back(row["python"].text);
      }
    }
    if (contains(python, ".") && !ranges.empty() &&
        std::ranges::none_of(ranges,
                             [&](const auto& range) { return is_in_range(python, range); })) {
      context.found({"python-version-unsupported",
                     {fmt::format("{}: {} {} is not built for Python {}",
                                  stack["python"].position.str(), framework, version, python)},
                     fmt::format("Take a Python {}, or leave `python` out.", ranges.back())});
    }
  }
}

void check_windows(Context& context, const Value& tensorflow) {
  const bool for_windows = std::ranges::any_of(context.wanted.targets, [](const Value& target) {
    return target["os"].texts() == Strings{"windows"};
  });
  if (for_windows && context.has_quirk("tensorflow-without-windows", named_version(tensorflow))) {
    context.found({"tf-windows-no-gpu",
                   {fmt::format("{}: the recipe asks for tensorflow {} on Windows",
                                tensorflow.position.str(), named_version(tensorflow))}});
  }
}

void check_pip_package(Context& context, const Value& package) {
  if (normalize_python_name(package.text) == "tensorflow-gpu") {
    context.found({"tensorflow-gpu-removed",
                   {package.position.str() + ": tensorflow-gpu is asked for with no version"}});
  }
}

void check_conda_package(Context& context, const Value& package) {
  constexpr std::string_view k_name = "cudatoolkit";
  if (!package.text.starts_with(k_name)) {
    return;
  }
  const std::string bound = replace_all(package.text.substr(k_name.size()), " ", "=");
  const size_t start = bound.find_first_not_of("=>");
  const std::string version =
      start == 0 || start == std::string::npos ? "" : leading_version(bound.substr(start));
  if (context.has_quirk("no-cudatoolkit", version)) {
    context.found(
        {"conda-package-not-found",
         {fmt::format("{}: conda has no cudatoolkit {}", package.position.str(), version)},
         fmt::format("Ask for cuda-version={0} and cuda-libraries, or give the stack "
                     "`cuda: {0}`.",
                     version)});
  }
}

void check_command(Context& context, const Value& run) {
  const std::string line = join(run.texts(), " ");
  const bool loads_conda =
      std::ranges::any_of(Strings{" hook", "conda.sh", "source ", ". ", " -i", " -l", " --login"},
                          [&](const std::string& sign) { return contains(line, sign); });
  if (contains(line, "conda activate") && !loads_conda) {
    context.found({"conda-not-initialised",
                   {run.position.str() + ": `conda activate` runs where no shell has loaded it"}});
  }
}

}  // namespace

void check_recipe(Context& context) {
  const recipe::Part& part = context.wanted.part;
  if (part.stack.has("python")) {
    check_pythons(context, part.stack);
  }
  check_windows(context, part.stack[context.catalog.framework(Packaging::toolkit).name]);
  for (const auto& package : part.stack["packages"].each()) {
    check_pip_package(context, package);
    check_conda_package(context, package);
  }
  std::vector<Resource> all = part.resources;
  append(all, part.checks);
  std::erase_if(all, [](const Resource& resource) { return resource.is_absent(); });
  for (const auto& resource : all) {
    check_command(context, resource.keys["run"]);
    for (const auto& package : resource.keys["packages"].each()) {
      (resource.kind == "pip" ? check_pip_package : check_conda_package)(context, package);
    }
  }
}

}  // namespace provision::doctor

#include "stack/expectation.hpp"

#include "engine/keys.hpp"
#include "host/kernels.hpp"
#include "kinds/jupyter_kernel.hpp"
#include "packages/conda/tool.hpp"
#include "stack/installed.hpp"
#include "stack/place.hpp"
#include "stack/releases.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

void expect_driver(Expectation& expected, const Catalog& catalog) {
  const auto* driver = expected.find("driver");
  if (driver != nullptr && driver->from == "system" && !driver->version.empty()) {
    expected.least_driver = dotted(driver->version);
  }
  const auto* cuda = expected.find("cuda");
  if (cuda == nullptr || cuda->version.empty()) {
    return;
  }
  const std::string series = first_numbers(cuda->version, 2);
  const Value& row = catalog.row("cuda", "version", series);
  const bool any_minor_serves = row.has("floor") || !row.is_set();
  expected.least_cuda = dotted(any_minor_serves ? first_numbers(series, 1) + ".0" : series);
}

// NVIDIA's manifests name a part after its library: libcublas, cuda_cudart.
bool is_among(const std::string& library, const Strings& parts) {
  return std::ranges::any_of(parts, [&](const std::string& part) {
    return library.starts_with(replace_all(part, "cuda_", "lib"));
  });
}

// `parts` are those that the recipe takes of the toolkit, if it does not take all.
void expect_libraries(Expectation& expected, const Facts& facts, const Strings& parts,
                      const Catalog& catalog) {
  const auto version_of = [&](const std::string& name) {
    return expected.find(name) != nullptr ? expected.find(name)->version : "";
  };
  expected.libraries = toolkit_libraries(version_of("cuda"), facts, catalog);
  std::erase_if(expected.libraries, [&](const std::string& library) {
    return !parts.empty() && !is_among(library, parts);
  });
  for (const char* name : {"cudnn", "tensorrt"}) {
    if (!version_of(name).empty()) {
      expected.libraries.push_back(library_of(name, version_of(name), facts.is_windows(), catalog));
    }
  }
}

void expect_python(Expectation& expected, const Request& request, const Catalog& catalog,
                   Setting& setting) {
  const bool has_python = std::ranges::any_of(expected.parts, [](const auto& part) {
    return part.first == "python" || part.second.from == "conda" || part.second.from == "pip";
  });
  if (!has_python) {
    return;
  }
  expected.python = python_of(request, catalog, setting);
  if (place_of(request, catalog).is_conda()) {
    expected.conda_prefix = prefix_of(*expected.python);
  }
}

}  // namespace

Strings known_libraries(const Facts& facts, const Catalog& catalog) {
  Strings all;
  for (const auto& row : catalog.rows("libraries")) {
    append(all, row[facts.is_windows() ? "windows" : "linux"].texts());
  }
  for (const auto& row : catalog.rows("cudnn")) {
    all.push_back(library_of("cudnn", row["version"].text, facts.is_windows(), catalog));
  }
  std::ranges::sort(all,
                    [](const auto& one, const auto& other) { return host::is_older(other, one); });
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile a subrange.
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

Expectation expectation_of(const Request& request, const Resolution& resolution,
                           const Catalog& catalog, Setting setting) {
  Expectation expected;
  for (const auto& choice : resolution.choices) {
    if (choice.for_cpu) {
      continue;
    }
    if (!choice.is_judged) {
      expected.parts[choice.component] = {choice.version, choice.from};
    } else if (includes(resolution.own_frameworks, choice.component)) {
      expected.parts[choice.component] = {"", choice.from};
    }
  }
  for (const auto& part : expected.parts) {
    if (const Framework* framework = catalog.framework(part.first);
        is_packaged(framework, Packaging::wheels)) {
      expected.site_frameworks.push_back(*framework);
    }
  }
  expect_driver(expected, catalog);
  const Value& driver = request.stack["driver"];
  if (const std::string range = driver["version"].text_or(driver.text);
      expected.least_driver && !range.empty()) {
    expected.driver_range = VersionRange::parse(Scheme::dotted, range);
  }
  const Strings parts = request.stack["cuda"]["parts"].texts();
  expect_libraries(expected, setting.machine.facts, parts, catalog);
  expect_python(expected, request, catalog, setting);
  if (request.stack["cuda"]["paths"].text == "none") {
    expected.unlisted_libraries = resolution.library_folders;
    if (!resolution.toolkit_home.empty()) {
      expected.unlisted_programs = {resolution.toolkit_home + "/bin"};
    }
  }
  if (const auto* cuda = expected.find("cuda")) {
    expected.has_nvcc = (cuda->from == "system" || cuda->from == "tarball") &&
                        (parts.empty() || includes(parts, "cuda_nvcc"));
  }
  // The stack's resources come first.
  const auto kernel = std::ranges::find(resolution.resources, "jupyter_kernel", &Resource::kind);
  if (is_on(request.stack["jupyter"]) && kernel != resolution.resources.end()) {
    expected.kernel_folder = kernel_folder(*kernel, setting.machine);
  }
  return expected;
}

}  // namespace provision::stack

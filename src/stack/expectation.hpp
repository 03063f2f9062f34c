#pragma once

#include <map>
#include <optional>

#include "catalog/frameworks.hpp"
#include "engine/kind.hpp"
#include "stack/stack.hpp"
#include "util/path.hpp"
#include "util/version_range.hpp"

namespace provision {

// This is what a recipe's stack promises of the machine. verify and doctor check it.
struct Expectation {
  struct Part {
    std::string version;  // It is a series or a release, or empty if unknown.
    std::string from;     // It is "host", "system", "tarball", "conda" or "pip".
  };

  std::map<std::string, Part> parts;  // The keys are those of `stack`.
  std::optional<Version> least_driver;
  std::optional<VersionRange> driver_range;  // The recipe gives this range.
  std::optional<Version> least_cuda;         // The driver must support this version.
  Strings libraries;  // They have the loader's names, such as "libcudnn.so.8".
  // These are the folders of the stack's toolkit, if the recipe keeps it off the shell's paths.
  Strings unlisted_libraries;
  Strings unlisted_programs;
  bool has_nvcc = false;
  std::optional<Path> python;
  std::optional<Path> conda_prefix;
  std::optional<Path> kernel_folder;  // It holds Jupyter's kernel.json.
  // An image's first boot has no site catalog, so the parts that a site declared keep their rows.
  stack::Frameworks site_frameworks;

  [[nodiscard]] const Part* find(const std::string& name) const {
    const auto found = parts.find(name);
    return found == parts.end() ? nullptr : &found->second;
  }
};

}  // namespace provision

namespace provision::stack {

// Returns what the resolved stack should look like on the machine of `setting`.
Expectation expectation_of(const Request& request, const Resolution& resolution,
                           const Catalog& catalog, Setting setting);

// Returns every library that the catalog knows of a toolkit or of cuDNN, newest first.
Strings known_libraries(const Facts& facts, const Catalog& catalog);

}  // namespace provision::stack

#pragma once

#include <map>
#include <optional>

#include "catalog/frameworks.hpp"
#include "util/path.hpp"
#include "util/version_range.hpp"

namespace provision {

// What a recipe's stack promises of the machine, for verify and doctor to hold it to.
struct Expectation {
  struct Part {
    std::string version;  // A series or a release. Empty if it is unknown.
    std::string from;     // "host", "system", "tarball", "conda" or "pip".
  };

  std::map<std::string, Part> parts;  // By their keys in `stack`: "cuda", "pytorch".
  std::optional<Version> least_driver;
  std::optional<VersionRange> driver_range;  // The recipe's own.
  std::optional<Version> least_cuda;         // That the driver must support.
  Strings libraries;                         // As the loader names them: "libcudnn.so.8".
  // Where the stack's own toolkit is, if the recipe keeps it off the shell's paths.
  Strings unlisted_libraries;
  Strings unlisted_programs;
  bool has_nvcc = false;
  std::optional<Path> python;
  std::optional<Path> conda_prefix;
  std::optional<Path> kernel_folder;  // Holds Jupyter's kernel.json.
  // An image's first boot has no site catalog, so the parts that a site declared keep their rows.
  stack::Frameworks site_frameworks;

  [[nodiscard]] const Part* find(const std::string& name) const {
    const auto found = parts.find(name);
    return found == parts.end() ? nullptr : &found->second;
  }
};

}  // namespace provision

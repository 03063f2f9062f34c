#pragma once

#include "host/facts.hpp"
#include "host/user.hpp"
#include "inspect/binaries.hpp"
#include "packages/pip/dependencies.hpp"

namespace provision::inspect {

struct Package {
  std::string name;
  std::string version;
  std::vector<Path> libraries;
  Path site;             // Its modules lie here.
  Strings dependencies;  // These include the dependencies of its extras.
  Strings needs;         // These do not.
  std::vector<UnmetDependency> unmet;
  bool has_dependants = false;
  bool is_editable = false;
  bool is_for_one_python = false;  // Its wheel's tags name one version.
};

// This lists what a target holds.
struct Contents {
  std::vector<Package> packages;
  // It is unset for a wheel or a library, which is judged without what it takes from others.
  std::optional<Path> python;
  std::string python_tag;  // This is how its extensions' names spell it, as in "312" or "314t".
  bool is_conda = false;
  std::string former_python;  // Its packages lie in the folder of this other version.
  Strings notes;

  [[nodiscard]] const Package* find(std::string_view name) const;
  // Returns those names, and the names of all that they lead to through `links`.
  [[nodiscard]] std::set<std::string> closure_of(const Strings& names,
                                                 Strings Package::*links) const;
};

// Returns the interpreter of the environment in that folder. Throws an Error if it holds none.
Path python_in(const Path& prefix, const host::FileView& files);

// `user_site` adds the packages in that user's home.
Contents read_environment(const Path& python, const User& user, bool user_site, const Facts& facts,
                          Binaries& binaries);
// Reads a folder into which wheels have been unpacked.
Contents read_unpacked(const Path& folder, Binaries& binaries);
// `file` is on this machine, and each of its libraries passes through a scratch file.
Contents read_wheel(const Path& file, Binaries& binaries);
Contents read_library(const Path& file, Binaries& binaries);

}  // namespace provision::inspect

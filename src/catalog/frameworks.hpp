#pragma once

#include <map>

#include "recipe/value.hpp"

namespace provision::stack {

// This says how a framework's packages get their CUDA, and so selects the code that resolves and
// installs it. Each but `wheels` serves exactly one built-in framework.
enum class Packaging {
  toolkit,  // A release loads the toolkit that it was built with. An extra may bring it as wheels.
  indexes,  // A release has a build for each of several toolkits, each in an index of its own.
  plugin,   // An extra picks the plugin for one major version of CUDA.
  wheels,   // A release has one wheel, which depends on the wheels of its CUDA.
};

// This is a row of the table `frameworks`. framework_tables.cpp describes its columns.
struct Framework {
  struct Switch {
    std::string key;
    std::string variable;
    std::string description;
  };

  std::string name;
  std::string title;
  std::string module;
  Packaging packaging = Packaging::wheels;
  Strings pip;
  Strings conda;
  std::string binary;
  std::string short_name;
  Strings pairs;
  std::string index;
  std::string extends;
  std::vector<Switch> switches;
  std::string script;
  std::map<std::string, Strings> script_needs;
  std::string check;

  static Framework from_row(const Value& row);

  // Returns the name that provision asks pip for.
  [[nodiscard]] const std::string& package() const { return pip.front(); }
  // Such a framework compiles with XLA, and loads whichever toolkit and cuDNN the stack has.
  [[nodiscard]] bool loads_toolkit() const {
    return packaging == Packaging::toolkit || packaging == Packaging::plugin;
  }
};

using Frameworks = std::vector<Framework>;

// `framework` is null for a component such as cuda, which has no packaging.
inline bool is_packaged(const Framework* framework, Packaging packaging) {
  return framework != nullptr && framework->packaging == packaging;
}

// Adds a site's rows to the built-in frameworks. Throws an Error for rows that cannot work.
Frameworks with_site_rows(Frameworks built_in, const std::vector<Value>& rows);

}  // namespace provision::stack

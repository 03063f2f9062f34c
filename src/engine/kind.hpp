#pragma once

#include <map>
#include <set>

#include "recipe/resource.hpp"
#include "recipe/shape.hpp"
#include "engine/goal.hpp"

namespace provision {

// By variable, the folders that a recipe puts first in it.
using LeadingFolders = std::map<std::string, Strings>;

// What turning resources into goals may consult.
struct Setting {
  const Machine& machine;
  // The micromamba to install where there is no conda. Throws an Error if none suits the machine.
  std::function<Micromamba()> micromamba;
  std::set<std::string> claimed;                 // By the goals so far.
  std::map<std::string, CondaTool> conda_tools;  // By user.
  std::vector<Path> places;                      // Where the goals so far put something.
  std::shared_ptr<LeadingFolders> leading_folders = std::make_shared<LeadingFolders>();
};

struct Kind {
  std::string name;
  std::string description;
  recipe::Shape keys;  // Without those that every kind takes.
  Strings subject;     // The first of these keys that is given makes the default id.
  Goals (*goals)(const Resource&, Setting&) = nullptr;
  bool may_be_absent = true;
  bool comes_last = false;  // Its goals depend on what the others claim, as removals do.
};

Kind archive_kind();
Kind block_kind();
Kind command_kind();
Kind conda_env_kind();
Kind directory_kind();
Kind environment_kind();
Kind file_kind();
Kind installer_kind();
Kind jupyter_kernel_kind();
Kind kernel_module_kind();
Kind link_kind();
Kind modulefile_kind();
Kind package_kind();
Kind pip_kind();
Kind reboot_kind();
Kind repository_kind();
Kind service_kind();

// An item of a recipe's `resources`.
recipe::Shape resource_shape();

// In the order of `resources`. Reports all problems in one Error.
Goals goals_of(const std::vector<Resource>& resources, Setting setting);

}  // namespace provision

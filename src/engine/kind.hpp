#pragma once

#include <map>
#include <set>

#include "engine/goal.hpp"
#include "recipe/recipe.hpp"
#include "recipe/shape.hpp"

namespace provision {

// This maps a variable to the folders that a recipe puts first in it.
using LeadingFolders = std::map<std::string, Strings>;

// A kind may consult this while it turns resources into goals.
struct Setting {
  const Machine& machine;
  CatalogRows catalog;
  std::optional<Bootstrap> bootstrap;  // A lock has fixed this one, in place of the catalog's.
  std::set<Claim> claimed;             // The goals so far have claimed these.
  std::vector<Path> places;            // The goals so far put something at these paths.
  std::shared_ptr<LeadingFolders> leading_folders = std::make_shared<LeadingFolders>();
  // A kind keeps here what it has looked up for one resource, and needs for the next.
  std::map<std::string, std::any> findings;
};

// A Restriction names what has a meaning on only one family of systems.
struct Restriction {
  std::string key;  // If it is empty, the whole kind is restricted.
  std::string hint;
  std::string value;  // If it is given, only this value of the key is restricted.
};

struct Kind {
  std::string name;
  std::string description;
  recipe::Shape keys;  // The keys that every kind takes are left out.
  Strings subject;     // The first of these keys that is given makes the default id.
  Goals (*goals)(const Resource&, Setting&) = nullptr;
  bool may_be_absent = true;
  bool comes_last = false;          // Its goals depend on what the others claim, as removals do.
  Overlap overlap = Overlap::none;  // It applies to the goals that do not state their own.
  Readers readers = Readers::unknown;
  std::vector<Restriction> only_on_linux;  // `mode`, `owner` and `group` are so for every kind.
  std::vector<Restriction> only_on_windows;
  bool has_binary_files = false;  // Undo shows no diff of its files.
  bool replaces_files = false;    // It writes no file in place, so undo splits hard links too.
};

using Kinds = std::vector<Kind>;

// Returns the shape of an item of a recipe's `resources`.
recipe::Shape resource_shape(const Kinds& kinds);

// Returns the goals of each resource, in their order. Reports all problems in one Error.
Goals goals_of(const std::vector<Resource>& resources, const Kinds& kinds, Setting& setting);

}  // namespace provision

#pragma once

#include <map>

#include "util/error.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

// Recipes that provision writes for a person to read and edit.
namespace provision::draft {

// A package, or a line of YAML, with the comments that go with it.
struct Item {
  std::string text;
  std::string comment;
  Strings above;
};

using Items = std::vector<Item>;

struct PipPart {
  Items packages;
  std::string index;
  Strings extra_indexes;
  Strings find_links;
  Strings constraints;
  Strings options;
  std::map<std::string, Strings> hashes;
};

// A Python and what it holds. In an address, ${NAME} stands for an environment variable.
struct Environment {
  std::string key = "name";  // Or "prefix"; or "python", for an interpreter that is not conda's.
  std::string place;
  bool user_site = false;
  Strings made_by;  // The command that makes that interpreter.
  Strings channels;
  std::string cuda;
  Items conda;
  PipPart pip;
  std::map<std::string, std::string> variables;
  Strings secret_variables;  // Each is set to the environment variable of the same name.
  std::map<std::string, Strings> prepended;
  std::map<std::string, Strings> appended;
  std::map<std::string, std::string> files;  // By path.
};

struct Draft {
  Strings heading;
  Strings notes;  // Where it departs from what it was made of. The user must see these.
  std::string name;
  std::string os;
  std::string arch;
  Items stack;
  std::vector<Environment> environments;
  Items gpu_stack;  // For machines that have a GPU.
  Strings closing;  // Comments that belong to no package.
};

std::string text_of(const Draft& draft);
// The environment variables that it takes secrets from.
Strings variables_of(const Draft& draft);

// As a YAML value that reads back as `text`.
std::string scalar(const std::string& text);
// Keeps the first of each.
void drop_repeats(Strings& texts);
// For a recipe that lies in `folder`. Empty if no name can be made of it.
std::string name_after(const Path& folder);
// As near to `text` as a recipe's or an environment's name can be.
std::string as_name(const std::string& text, const std::string& fallback);

}  // namespace provision::draft

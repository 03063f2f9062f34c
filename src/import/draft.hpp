#pragma once

#include <map>

#include "util/error.hpp"
#include "util/path.hpp"
#include "util/secrets.hpp"
#include "util/text.hpp"

// A draft is a recipe that provision writes for a person to read and edit.
namespace provision::draft {

// An item is a package, or a line of YAML, with the comments that go with it.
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

// An environment is a Python and what it holds. In an address, ${NAME} stands for an environment
// variable.
struct Environment {
  // The key may also be "prefix", or "python" for an interpreter that is not conda's.
  std::string key = "name";
  std::string place;
  bool user_site = false;
  Strings made_by;  // This command makes that interpreter.
  Strings channels;
  std::string cuda;
  Items conda;
  // Each of these takes its packages from one index alone. They are installed before `pip`.
  std::vector<PipPart> tied_pip;
  PipPart pip;
  std::map<std::string, std::string> variables;
  Strings secret_variables;  // Each is set to the environment variable of the same name.
  std::map<std::string, Strings> prepended;
  std::map<std::string, Strings> appended;
  std::map<std::string, std::string> files;  // The key is the file's path.

  // Returns the parts that have packages, in the order of installing.
  [[nodiscard]] std::vector<const PipPart*> pip_parts() const;
  [[nodiscard]] Items pip_packages() const;
};

struct Draft {
  Strings heading;
  // The user must see these, since they say where the draft departs from its source.
  Strings notes;
  std::string name;
  std::string os;
  std::string arch;
  Items stack;
  std::string expect;
  Items resources;  // Each is one line, and they come before those of the environments.
  std::vector<Environment> environments;
  Items gpu_stack;  // These lines apply to machines that have a GPU.
  Strings closing;  // These comments belong to no package.

  // These tell about the file that was read, and are not written to the recipe.
  std::string requires_python;  // It holds PEP 440 specifiers, such as ">=3.10,<3.13".
  Strings extras;               // For pixi, these are the environments.
  Strings groups;
  std::vector<Problem> lost;  // The file asks for these things, and the draft lacks them.
};

std::string text_of(const Draft& draft);
// Returns the environment variables that the draft takes secrets from.
Strings variables_of(const Draft& draft);

// Returns a YAML scalar that reads back as `text`.
std::string scalar(const std::string& text);
// This one can also stand between braces or brackets. The text must be printable.
std::string flow_scalar(const std::string& text);
// The first of equal texts is kept.
void drop_repeats(Strings& texts);
// Returns a name for a recipe in `folder`, or "" if none can be made of it.
std::string name_after(const Path& folder);
// Returns the valid name for a recipe or an environment that is nearest to `text`.
std::string as_name(const std::string& text, const std::string& fallback);

// Puts what `replacement` gives for NAME in place of each ${NAME}.
std::string replace_variables(std::string_view text, const Replacement& replacement);

}  // namespace provision::draft

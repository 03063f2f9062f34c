#pragma once

#include <map>

#include "host/facts.hpp"
#include "host/file_state.hpp"
#include "recipe/resource.hpp"
#include "recipe/secret_variables.hpp"
#include "recipe/shape.hpp"

namespace provision::recipe {

// What a recipe's body, or one of its extras, asks for.
struct Part {
  Value stack;
  std::vector<Resource> resources;
  std::vector<Resource> checks;  // Of `verify`.

  // Keys of the later stack win, and its `packages` are added.
  void add(const Part& later);
};

struct Extra {
  std::string name;
  Value when;
  bool requested = false;  // By --with.
  Part part;
};

// A recipe file as it was read, and what lay at its path: a pipe, say, or nothing for a shipped
// one.
struct Text {
  FileType type = FileType::missing;
  std::string text;
};

using Texts = std::map<std::string, Text>;  // By path.

// A recipe with what it includes, its variables put in and its shape checked.
struct Recipe {
  std::string name;
  std::string description;
  Path folder;
  std::vector<Value> targets;  // Its own first, then those of included recipes.
  Part body;
  std::vector<Extra> extras;
  Texts texts;
  std::map<std::string, std::string> given;  // Variables that were set, or in the environment.
  Strings secrets;                           // Those of them that are secret.
  SecretVariables secret_variables;          // All that it declares, given or not.

  // The body and the extras that are on, less resources whose `when` fails.
  [[nodiscard]] Part select(const Facts& facts) const;
};

struct Choices {
  std::map<std::string, std::string> variables;
  Strings extras;
  // Where relative names start, and texts that stand in for files.
  std::optional<Path> folder;
  Texts texts;
};

// The whole format, given the parts that later stages own.
Shape recipe_shape(const Shape& resource, const Shape& stack);

// `source` is a file, "-", or the name of a shipped recipe. Reports all problems in one Error.
Recipe load(const std::string& source, const Choices& choices, const Shape& shape);

struct ShippedRecipe {
  std::string name;
  std::string description;
};

std::vector<ShippedRecipe> shipped_recipes();

}  // namespace provision::recipe

#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace provision {

enum class Syntax { sh, fish };

struct VariableChange {
  enum class Kind { set, prepend, append };

  Kind kind = Kind::set;
  std::string name;
  Strings values;  // This is the text to set, or the folders in their final order.
};

using VariableChanges = std::vector<VariableChange>;

// Returns the variable in which `owner` keeps what it needs to undo its change to `name`.
std::string record_of(const std::string& owner, const std::string& name);

// Each script may be sourced repeatedly, also under `set -u`. Values are never expanded.
std::string startup_script(const VariableChanges& changes, Syntax syntax);
// These scripts save old values in variables whose names are unique to `owner`.
std::string activation_script(const VariableChanges& changes, const std::string& owner,
                              Syntax syntax);
std::string deactivation_script(const VariableChanges& changes, const std::string& owner,
                                Syntax syntax);

}  // namespace provision

#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace provision {

enum class Syntax { sh, fish };

// One change to one environment variable.
struct VariableChange {
  enum class Kind { set, prepend, append };

  Kind kind = Kind::set;
  std::string name;
  Strings values;  // The text to set, or folders in the order that they should end up in.
};

using VariableChanges = std::vector<VariableChange>;

// The variable in which `owner` keeps what it needs to take back its change to `name`.
std::string record_of(const std::string& owner, const std::string& name);

// Each script may be sourced again and again, also under `set -u`. Values stay text.
std::string startup_script(const VariableChanges& changes, Syntax syntax);
// These keep old values in variables that `owner` tells apart from other scripts'.
std::string activation_script(const VariableChanges& changes, const std::string& owner,
                              Syntax syntax);
std::string deactivation_script(const VariableChanges& changes, const std::string& owner,
                                Syntax syntax);

}  // namespace provision

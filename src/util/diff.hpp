#pragma once

#include <optional>
#include <string>

#include "util/path.hpp"

namespace provision {

// This says how much of a file's lines a diff may quote.
enum class Quoting {
  whole,     // The lines come from the recipe.
  cautious,  // The lines are the user's, so what looks like a secret is hidden.
  none,      // The lines are from a private file.
};

struct DiffStyle {
  bool has_context = true;  // Context suits a file that the recipe gives whole.
  Quoting old_lines = Quoting::cautious;
  Quoting new_lines = Quoting::whole;
};

// Returns a unified diff, or one line for binary files. `patch` accepts it unless something is
// hidden. An unset side is a file that does not exist.
std::string unified_diff(const Path& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after, const DiffStyle& style = {});

// Returns all lines of both sides, each prefixed with ' ', '+' or '-'.
Strings marked_lines(const Strings& before, const Strings& after);

}  // namespace provision

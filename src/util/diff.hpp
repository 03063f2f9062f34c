#pragma once

#include <optional>
#include <string>

#include "util/path.hpp"

namespace provision {

// How much of some lines a diff may quote.
enum class Quoting {
  whole,     // They come from the recipe.
  cautious,  // They are the user's, so what looks like a secret is hidden.
  none,      // They are from a private file.
};

struct DiffStyle {
  bool has_context = true;  // For a file that the recipe gives whole.
  Quoting old_lines = Quoting::cautious;
  Quoting new_lines = Quoting::whole;
};

// A unified diff, or one line for binary files. `patch` accepts it unless something is hidden. An
// unset side is a file that does not exist.
std::string unified_diff(const Path& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after, const DiffStyle& style = {});

// All lines of both, each behind ' ', '+' or '-'.
Strings marked_lines(const Strings& before, const Strings& after);

}  // namespace provision

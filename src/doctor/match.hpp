#pragma once

#include <map>

#include "doctor/pattern.hpp"
#include "doctor/window.hpp"

namespace provision::doctor {

using Captures = std::map<std::string, std::string>;

struct Match {
  Cursor end;
  std::string symbols;  // These symbols matched. The prefixes of further lines are left out.
  Captures captures;
};

// Returns the match that starts exactly at `start`, if there is one.
std::optional<Match> match_at(const Pattern& pattern, const Window& window, Cursor start);

}  // namespace provision::doctor

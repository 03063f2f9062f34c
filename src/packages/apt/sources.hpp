#pragma once

#include <map>

#include "host/facts.hpp"
#include "host/file_view.hpp"

namespace provision {

// One address and suite that apt reads, from a file in either format.
struct AptSource {
  Path file;
  size_t line = 0;
  bool binary = true;  // "deb", as against "deb-src".
  std::string url;
  std::string suite;
  Strings components;
  std::map<std::string, std::string> options;  // As a one-line source spells them.
};

std::vector<AptSource> read_sources(const host::FileView& files);

std::string place_of(const AptSource& source);  // "FILE:LINE"
std::string describe(const AptSource& source);  // Its place and its key.

// One source that is listed with two keys, which stops every apt command.
using AptClash = std::pair<const AptSource*, const AptSource*>;

// With `ours`, only a clash with that file counts.
std::vector<AptClash> find_clashes(const std::vector<AptSource>& sources,
                                   const std::optional<Path>& ours = std::nullopt);
// Throws an Error for each.
void require_no_clash(const std::vector<AptSource>& sources,
                      const std::optional<Path>& ours = std::nullopt, bool is_the_stacks = false);

// The lines that add the `components` that the distribution's own `sources` lack. Throws an Error
// if none of them is the distribution's.
std::string lines_adding(const Strings& components, const std::vector<AptSource>& sources,
                         const Facts& facts);

}  // namespace provision

#pragma once

#include <map>

#include "host/facts.hpp"
#include "host/file_view.hpp"

namespace provision {

// An AptSource is one address and suite that apt reads, from a file in either format.
struct AptSource {
  Path file;
  size_t line = 0;
  bool binary = true;  // It is true for "deb", and false for "deb-src".
  std::string url;
  std::string suite;
  Strings components;
  std::map<std::string, std::string> options;  // They are spelt as in a one-line source.
};

std::vector<AptSource> read_sources(const host::FileView& files);

std::string location_of(const AptSource& source);  // It returns "FILE:LINE".
std::string describe(const AptSource& source);     // It gives the source's place and key.

// A clash is one source that is listed with two keys, which stops every apt command.
using AptClash = std::pair<const AptSource*, const AptSource*>;

// With `ours`, only a clash with that file counts.
std::vector<AptClash> find_clashes(const std::vector<AptSource>& sources,
                                   const std::optional<Path>& ours = std::nullopt);
// Throws an Error that lists each clash.
void require_no_clash(const std::vector<AptSource>& sources,
                      const std::optional<Path>& ours = std::nullopt, bool is_the_stacks = false);

// Returns the lines that add the `components` that the distribution's own `sources` lack. Throws an
// Error if no source is the distribution's.
std::string lines_adding(const Strings& components, const std::vector<AptSource>& sources,
                         const Facts& facts, const Facts& base);

}  // namespace provision

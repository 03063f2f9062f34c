#pragma once

#include <set>

#include "catalog/catalog.hpp"
#include "engine/machine.hpp"
#include "host/probe.hpp"
#include "packages/apt/dpkg_database.hpp"

namespace provision::draft {

// This class tells what a site has put on a machine from what its distribution has.
class SiteFiles {
 public:
  SiteFiles(const Machine& for_machine, const stack::Catalog& known);

  // `list` names a row of the catalog's `quirks`.
  [[nodiscard]] Strings listed(const std::string& list) const;
  [[nodiscard]] bool is_listed(const std::string& list, const std::string& text) const;
  [[nodiscard]] bool has_part(const std::string& part) const;
  // The glob is in the last part of the path. Links are left out.
  [[nodiscard]] Strings own_files(const std::string& glob) const;
  [[nodiscard]] Strings all_files(const std::string& glob) const;
  // Returns a file's lines, trimmed and without the comments.
  [[nodiscard]] Strings settings_in(const std::string& path) const;

  const Machine& machine;
  const stack::Catalog& catalog;
  const host::Probe probe;
  // It is empty with rpm, whose database only rpm can read.
  std::optional<DpkgDatabase> dpkg;

 private:
  std::set<Path> m_conffiles;
};

}  // namespace provision::draft

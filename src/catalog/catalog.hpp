#pragma once

#include <map>

#include "catalog/derived.hpp"
#include "catalog/frameworks.hpp"
#include "engine/kind.hpp"
#include "host/facts.hpp"
#include "recipe/value.hpp"
#include "util/path.hpp"

namespace provision::stack {

// The catalog holds version knowledge, as tables of rows that each name their source. A built-in
// file is parsed when one of its tables is first needed.
class Catalog {
 public:
  // Reads and checks the YAML files of `site`, and throws an Error for what is wrong with them.
  // `cache` is the folder of the tables that were derived on this machine.
  explicit Catalog(const std::optional<Path>& site, std::optional<Path> cache = std::nullopt);

  // A table that a site dates has the origin "site", and only the site's rows.
  [[nodiscard]] const DerivedTable& derived(const std::string& table) const;
  [[nodiscard]] const std::optional<Path>& cache() const { return m_cache; }
  // Makes rows() see what has been derived since. It ends the life of the rows given so far.
  void refresh() { m_tables.clear(); }

  // What was read on this machine of NVIDIA's repositories may be a mirror's, so it counts only in
  // runs that ask for it.
  void use_cached_offers() {
    m_uses_cached_offers = true;
    refresh();
  }

  // A site's rows come first, and replace the built-in ones that have the same key.
  [[nodiscard]] const std::vector<Value>& rows(std::string_view table) const;
  // Returns the first row whose `key` is `text`, or a null value.
  [[nodiscard]] const Value& row(std::string_view table, std::string_view key,
                                 std::string_view text) const;

  [[nodiscard]] const Frameworks& frameworks() const;
  // Returns null for a component that is no framework.
  [[nodiscard]] const Framework* framework(std::string_view name) const;
  // Returns the one framework that has this packaging, which must not be `wheels`.
  [[nodiscard]] const Framework& framework(Packaging packaging) const;
  // Returns the components that have versions, in the order in which they are chosen.
  [[nodiscard]] Strings components() const;
  [[nodiscard]] bool is_component(std::string_view name) const;

  // These read the row `name` of `thresholds` or of `package_names`.
  [[nodiscard]] bool meets_threshold(std::string_view name, std::string_view version) const;
  [[nodiscard]] Strings packages(std::string_view name) const;
  [[nodiscard]] std::string package(std::string_view name, const std::string& major = "") const;

  // Returns the row of `processors`, or a null value.
  [[nodiscard]] const Value& processor(const Facts& facts) const;
  // Returns whether the frameworks' rows describe the builds for that processor.
  [[nodiscard]] bool has_gpu_stacks(const Facts& facts) const;
  // Returns the facts of a new install of the first system that `targets` allow.
  [[nodiscard]] Facts fresh_facts(const std::vector<Value>& targets) const;
  // Adds the facts that only the table `distributions` knows.
  [[nodiscard]] Facts completed(Facts facts) const;
  // Returns the row of `platforms` for that system or its base, or a null value.
  [[nodiscard]] const Value& platform(const Facts& facts) const;
  // Returns the facts with the names of the system that this one is built on, if it is a
  // derivative.
  [[nodiscard]] Facts base_of(const Facts& facts) const;

 private:
  using Tables = std::map<std::string, std::vector<Value>, std::less<>>;

  struct SiteFolder {
    Tables tables;
    Frameworks frameworks;
    std::map<std::string, DerivedTable> pinned;
  };

  static const SiteFolder& read_site(const Path& folder);
  void require_releases() const;
  void require_bases() const;

  const SiteFolder* m_site = nullptr;
  std::optional<Path> m_cache;
  bool m_uses_cached_offers = false;
  mutable Frameworks m_frameworks;
  mutable Tables m_tables;
};

// Kinds and package managers, which lie below the catalog, read their tables through this.
CatalogRows catalog_rows(const std::optional<Path>& site);

// This serves what no site can change, such as the command line's flags.
const Catalog& built_in_catalog();

}  // namespace provision::stack

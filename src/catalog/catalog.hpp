#pragma once

#include <map>

#include "engine/lock.hpp"
#include "host/facts.hpp"
#include "packages/uv/program.hpp"
#include "recipe/value.hpp"
#include "util/path.hpp"

namespace provision::stack {

// Version knowledge, as tables of rows that each name their source. A built-in file is parsed when
// one of its tables is first needed.
class Catalog {
 public:
  // Reads and checks the YAML files of `site`, and throws an Error for what is wrong with them.
  explicit Catalog(const std::optional<Path>& site);

  // A site's rows come first, and replace the built-in ones that have the same key.
  [[nodiscard]] const std::vector<Value>& rows(std::string_view table) const;
  // The first row whose `key` is `text`, or a null value.
  [[nodiscard]] const Value& row(std::string_view table, std::string_view key,
                                 std::string_view text) const;
  // A new install of the first system that `targets` allow.
  [[nodiscard]] Facts fresh_facts(const std::vector<Value>& targets) const;
  // Throws an Error if there is none for that processor.
  [[nodiscard]] Micromamba micromamba(const Facts& facts) const;
  [[nodiscard]] UvRelease uv(const Facts& facts) const;

 private:
  using Tables = std::map<std::string, std::vector<Value>, std::less<>>;

  [[nodiscard]] std::vector<Value> built_in_rows(const std::string& table) const;

  Tables m_site;
  mutable Tables m_tables;
  mutable std::map<std::string_view, Value> m_files;
};

}  // namespace provision::stack

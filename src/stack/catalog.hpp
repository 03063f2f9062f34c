#pragma once

#include "base/path.hpp"
#include "model/download.hpp"
#include "model/value.hpp"

namespace provision::stack {

// Version knowledge, as tables of rows that each name their source. It is read on first use.
class Catalog {
 public:
  // The rows of `site`'s YAML files come before the built-in ones, and so win.
  explicit Catalog(std::optional<Path> site) : m_site(std::move(site)) {}

  [[nodiscard]] const std::vector<Value>& rows(std::string_view table) const;
  // Throws an Error if there is none for that processor.
  [[nodiscard]] Download micromamba(const std::string& arch) const;

 private:
  void add(const std::string& name, std::string_view text) const;

  std::optional<Path> m_site;
  mutable Value m_tables;
};

}  // namespace provision::stack

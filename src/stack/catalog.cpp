#include "stack/catalog.hpp"

#include "base/embedded.hpp"
#include "host/files.hpp"
#include "recipe/yaml.hpp"

namespace provision::stack {

void Catalog::add(const std::string& name, std::string_view text) const {
  Problems problems;
  const Value file = recipe::parse_yaml(name, text, problems);
  problems.throw_if_any();
  for (const auto& table : file.items) {
    Value merged{.type = Value::Type::list, .items = m_tables[table.key].items};
    append(merged.items, table.items);
    m_tables.set(table.key, merged);
  }
}

const std::vector<Value>& Catalog::rows(std::string_view table) const {
  if (!m_tables.is_set()) {
    const host::Files files;
    for (const auto& name : m_site ? files.list(*m_site) : Strings{}) {
      if (m_site && name.ends_with(".yaml")) {
        add((*m_site / name).str(), files.read(*m_site / name).value_or(""));
      }
    }
    for (const auto& file : embedded_files()) {
      if (file.name.starts_with("catalog/")) {
        add(std::string(file.name), file.content);
      }
    }
  }
  return m_tables[table].items;
}

Download Catalog::micromamba(const std::string& arch) const {
  for (const auto& row : rows("micromamba")) {
    if (row["arch"].text == arch) {
      return {row["url"].text, Sha256::parse(row["sha256"].text), parse_number(row["size"].text)};
    }
  }
  throw Error("there is no conda here, and the catalog has no micromamba for " + arch,
              "install conda or micromamba, or add a row with --catalog");
}

}  // namespace provision::stack

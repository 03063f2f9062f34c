#pragma once

#include "catalog/catalog.hpp"

// A Sheet is one table of the catalog, laid out for people.
namespace provision::cli {

struct Sheet {
  std::string title;
  Strings columns;
  std::vector<Strings> rows;  // Each row ends with its number in `sources`.
  Strings sources;
};

std::vector<Sheet> compatibility_sheets(const stack::Catalog& catalog);
std::string markdown_of(const std::vector<Sheet>& sheets);

}  // namespace provision::cli

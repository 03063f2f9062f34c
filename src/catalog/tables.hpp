#pragma once

#include "recipe/shape.hpp"

// What the catalog's tables hold.
namespace provision::stack {

struct Table {
  std::string name;
  Strings key;                         // Two rows that agree in these are about the same thing.
  std::vector<recipe::Shape> columns;  // Besides `source` and `unconfirmed`.
};

// Those that src/stack/system reads.
std::vector<Table> system_tables();
// Those that src/doctor/machine reads.
std::vector<Table> doctor_tables();

// A file of the catalog.
recipe::Shape catalog_shape();
Strings key_of_table(const std::string& name);

recipe::Shape version_shape();
recipe::Shape range_shape();

inline bool is_unconfirmed(const Value& row) {
  return row["unconfirmed"].flag() == true;
}

}  // namespace provision::stack

#pragma once

#include "catalog/catalog.hpp"
#include "import/source.hpp"

namespace provision::draft {

struct ImportChoices {
  std::string name;           // In place of the file's.
  std::string fallback_name;  // For a file that has none.
  std::string python;         // In place of the one that would be chosen.
  std::string own_python;     // The series that this machine has.
  bool is_for_windows = false;
};

// Tells the kind of file by its content. Throws an Error for what conda or pip would refuse too,
// but not for versions that clash.
Draft import_file(const Source& source, const FileReader& read_file, const ImportChoices& choices,
                  const stack::Catalog& catalog);

}  // namespace provision::draft

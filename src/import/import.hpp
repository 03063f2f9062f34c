#pragma once

#include "catalog/catalog.hpp"
#include "import/source.hpp"

namespace provision::draft {

struct ImportChoices {
  std::string name;           // This overrides the file's own name.
  std::string fallback_name;  // This serves a file that has no name.
  std::string python;         // This overrides the Python that would be chosen.
  std::string own_python;     // This machine has this series of Python.
  bool is_for_windows = false;
};

// Tells the kind of file by its content. Throws an Error for what conda or pip would refuse too,
// but not for versions that clash.
Draft import_file(const Source& source, const FileReader& read_file, const ImportChoices& choices,
                  const stack::Catalog& catalog);

}  // namespace provision::draft

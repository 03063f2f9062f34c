#pragma once

#include <map>

#include "host/file_view.hpp"

namespace provision::host {

// Returns the variables that activation sets before it runs an environment's scripts. Those of
// `conda env config vars` win over those of its packages.
std::map<std::string, std::string> conda_variables(const FileView& files, const Path& prefix);

}  // namespace provision::host

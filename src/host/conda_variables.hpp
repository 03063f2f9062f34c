#pragma once

#include <map>

#include "host/file_view.hpp"

namespace provision::host {

// What activation sets before it runs an environment's scripts: its packages' variables, and over
// those the ones of `conda env config vars`.
std::map<std::string, std::string> conda_variables(const FileView& files, const Path& prefix);

}  // namespace provision::host

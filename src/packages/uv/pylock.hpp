#pragma once

#include "packages/pip/outcome.hpp"

namespace provision {

// The file that an installer would take for each package of a pylock.toml (PEP 751) that was made
// for one Python. A package that has `hashes` gets a file with one of them.
std::vector<ChosenFile> files_in_pylock(std::string_view text,
                                        const std::map<std::string, Strings>& hashes);

}  // namespace provision

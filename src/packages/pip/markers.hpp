#pragma once

#include "host/facts.hpp"
#include "host/file_view.hpp"
#include "packages/pip/requirement.hpp"

namespace provision {

// Returns whether a requirement's marker holds on that machine; unset if that cannot be told.
// `python` is a release, a series, or empty.
std::optional<bool> marker_holds(const PipRequirement& requirement, const Facts& facts,
                                 const std::string& python, const std::string& extra = "");

// The result is as exact as the interpreter's files tell it, and empty if they do not.
std::string version_of_python(const host::FileView& files, const Path& python);

}  // namespace provision

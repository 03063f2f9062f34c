#pragma once

#include <map>
#include <string>

#include "fetch/archive_entry.hpp"

namespace provision::fetch {

using EntriesByName = std::map<std::string, ArchiveEntry>;

// Whether a name is absolute, or has "..".
bool leads_outside(std::string_view name);
// Without empty and "." parts.
std::string tidy_name(std::string_view name);
// "a" and "a/b" for "a/b/c".
Strings folders_above(std::string_view name);

[[noreturn]] void refuse_entry(std::string_view name, std::string_view reason);
// Refuses an entry that lies below a link or a file.
void require_tree(const EntriesByName& entries);
// Refuses a name that Windows would take for a drive, a device, a stream or another name, even one
// that is not chosen; and among those that are, links, and two that differ only by case.
void require_windows_names(const EntriesByName& all, const EntriesByName& chosen);

}  // namespace provision::fetch

#pragma once

#include <map>
#include <string>

#include "fetch/archive_reader.hpp"

namespace provision::fetch {

using EntriesByName = std::map<std::string, ArchiveEntry>;

// A name leads outside if it is absolute or has "..".
bool leads_outside(std::string_view name);
// Drops the empty and "." parts.
std::string tidy_name(std::string_view name);
// "a/b/c" gives "a" and "a/b".
Strings folders_above(std::string_view name);

[[noreturn]] void refuse_entry(std::string_view name, std::string_view reason);
// Refuses an entry that lies below a link or a file.
void require_tree(const EntriesByName& entries);
// Refuses any name that Windows would take for a drive, a device, a stream or another name. Among
// the chosen entries it also refuses links, and names that differ only by case.
void require_windows_names(const EntriesByName& all, const EntriesByName& chosen);

}  // namespace provision::fetch

#pragma once

#include "host/file_view.hpp"

namespace provision {

// A Unit is read from systemd's files alone, so that this also works in a tree.
struct Unit {
  enum class State { missing, masked, fixed, disabled, enabled };  // systemd calls fixed "static".

  std::string name;  // It is the unit's real name, even if it was looked up by an alias.
  State state = State::missing;
};

Unit find_unit(const host::FileView& files, const std::string& name);
bool has_unit_ending(const std::string& name);
// Returns whether the name could be that of a unit's file or drop-in, in any folder.
bool is_named_like_unit_file(const Path& path);
// Returns the unit or template that this file or drop-in belongs to, if systemd would read it.
std::optional<std::string> unit_defined_by(const Path& path);
// The file of the unit's template counts too, and so does the file that its link leads to.
bool is_file_of(const std::string& unit, const Path& path, const host::FileView& files);
// Returns whether systemd is this machine's running init.
bool runs_systemd(const host::FileView& files);

}  // namespace provision

#pragma once

#include "host/file_view.hpp"

namespace provision {

// A systemd unit as its files show it, so that a tree can be asked too.
struct Unit {
  enum class State { missing, masked, fixed, disabled, enabled };  // systemd calls fixed "static".

  std::string name;  // Its own, where it was asked for by an alias.
  State state = State::missing;
};

Unit find_unit(const host::FileView& files, const std::string& name);
bool has_unit_ending(const std::string& name);
// Whether it could be a unit's file or drop-in, wherever it lies.
bool is_named_like_unit_file(const Path& path);
// The unit or template whose file or drop-in this is, if it lies where systemd looks.
std::optional<std::string> unit_defined_by(const Path& path);
// Also true of the unit's template, and of the file that its link leads to.
bool is_file_of(const std::string& unit, const Path& path, const host::FileView& files);
// Whether systemd is this machine's running init.
bool runs_systemd(const host::FileView& files);

}  // namespace provision

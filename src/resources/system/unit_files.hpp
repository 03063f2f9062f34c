#pragma once

#include "host/file_view.hpp"

namespace provision::resources {

// A systemd unit as its files show it, so that a tree can be asked too.
struct Unit {
  enum class State { missing, masked, fixed, disabled, enabled };  // systemd calls fixed "static".

  std::string name;  // Its own, where it was asked for by an alias.
  State state = State::missing;
};

Unit find_unit(const host::FileView& files, const std::string& name);
// Whether systemd is this machine's running init.
bool runs_systemd(const host::FileView& files);

}  // namespace provision::resources

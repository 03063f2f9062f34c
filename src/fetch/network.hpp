#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"

namespace provision {

struct Mirror {
  std::string from;  // This is the prefix of an address.
  std::string to;
};

// These settings say how the run reaches the network. Downloads and package managers all use them.
struct Network {
  std::vector<Mirror> mirrors;
  std::string http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<Path> ca_file;  // These authorities are trusted besides the system's.
  std::optional<Path> netrc;
  bool offline = false;

  // Returns the address to use for `url`. The longest prefix wins. A prefix matches whole parts of
  // the path only, and a slash at its end, or at the end of its replacement, makes no difference.
  [[nodiscard]] std::string mirrored(std::string_view url) const;
  // Returns `text` with each mirror's address replaced by the one that it stands for.
  [[nodiscard]] std::string unmirrored(std::string_view text) const;
};

}  // namespace provision

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"

namespace provision {

struct Mirror {
  std::string from;  // An address prefix.
  std::string to;
};

// How this run reaches the world. It serves downloads, apt, conda and pip alike.
struct Network {
  std::vector<Mirror> mirrors;
  std::string http_proxy;
  std::string https_proxy;
  std::string no_proxy;
  std::optional<Path> ca_file;  // Trusted besides the system's authorities.
  std::optional<Path> netrc;
  bool offline = false;

  // The address to use for `url`. The longest prefix wins. A prefix matches whole parts of the
  // path only, and a slash at its end, or at the end of its replacement, makes no difference.
  [[nodiscard]] std::string mirrored(std::string_view url) const;
  // `text` with each mirror's address replaced by the one that it stands for.
  [[nodiscard]] std::string unmirrored(std::string_view text) const;
};

}  // namespace provision

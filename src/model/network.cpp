#include "model/network.hpp"

namespace provision {
namespace {

std::string_view without_last_slashes(std::string_view address) {
  // The slashes of "file:///" end its scheme, but for the last.
  while (address.ends_with('/') && !address.ends_with("://")) {
    address.remove_suffix(1);
  }
  return address;
}

bool lies_below(std::string_view url, std::string_view prefix) {
  return url.starts_with(prefix) &&
         (url.size() == prefix.size() || contains("/?#", url.substr(prefix.size(), 1)));
}

}  // namespace

std::string Network::mirrored(std::string_view url) const {
  std::string result(url);
  size_t longest = 0;
  for (const auto& mirror : mirrors) {
    const std::string_view from = without_last_slashes(mirror.from);
    if (from.size() > longest && lies_below(url, from)) {
      longest = from.size();
      result = std::string(without_last_slashes(mirror.to)).append(url.substr(longest));
    }
  }
  return result;
}

}  // namespace provision

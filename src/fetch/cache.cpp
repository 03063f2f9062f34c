#include "fetch/cache.hpp"

#include "host/files.hpp"

namespace provision::fetch {

std::optional<Path> Cache::find(const Sha256& hash) const {
  const host::Files files;
  Path place = place_of(hash);
  if (files.follow(place).type == FileType::regular && files.hash(place) == hash) {
    return place;
  }
  return std::nullopt;
}

}  // namespace provision::fetch

#include "host/file_system.hpp"

#include <sys/stat.h>

namespace provision::host {

uint64_t file_system_of(const Path& path) {
  struct stat state {};
  Path nearest = path;
  while (stat(nearest.str().c_str(), &state) != 0 && !nearest.is_root()) {
    nearest = nearest.parent();
  }
  return state.st_dev;
}

}  // namespace provision::host

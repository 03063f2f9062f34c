// The calls of Files that are the same on every platform.

#include "host/files.hpp"

namespace provision::host {

Sha256 Files::hash(const Path& path) const {
  Sha256Stream digest;
  stream(path, [&](std::string_view data) { digest.update(data); });
  return digest.finish();
}

void Files::write(const Path& path, std::string_view data, const Permissions& permissions) const {
  const auto file = begin_write(path, permissions);
  file->write(data);
  file->commit(true, std::nullopt);
}

}  // namespace provision::host

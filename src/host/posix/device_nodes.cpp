#include "host/device_nodes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "host/attempt.hpp"
#include "host/posix/descriptor.hpp"

namespace provision::host {

bool is_device_denied(const Path& node) {
  return access(node.str().c_str(), R_OK | W_OK) != 0 && (errno == EPERM || errno == EACCES);
}

void try_device(const Path& node) {
  const Attempt attempt("open", node);
  const Descriptor device(open(node.str().c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  attempt.check(device.get());
}

}  // namespace provision::host

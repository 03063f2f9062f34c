#include "host/device_nodes.hpp"

#include "host/attempt.hpp"

namespace provision::host {

bool is_device_denied(const Path& /*node*/) {
  return false;
}

void try_device(const Path& node) {
  Attempt("open", node).fail("Windows has no device nodes");
}

}  // namespace provision::host

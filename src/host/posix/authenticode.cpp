#include "host/authenticode.hpp"

namespace provision::host {

Signature read_signature(const Path& /*file*/, bool /*may_use_network*/) {
  return {.fault = "has a signature that only Windows can check"};
}

}  // namespace provision::host

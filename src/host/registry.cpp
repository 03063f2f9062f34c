#include "host/registry.hpp"

#include "util/error.hpp"

namespace provision::host {

std::optional<RegistryValue> RegistryView::try_read(const RegistryKey& key,
                                                    const std::string& name) const {
  try {
    return read(key, name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace provision::host

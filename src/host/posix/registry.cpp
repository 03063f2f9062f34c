#include "host/registry.hpp"

#include "host/windows_settings.hpp"
#include "util/error.hpp"

namespace provision::host {

std::shared_ptr<const RegistryView> open_registry() {
  return std::make_shared<RegistryView>();
}

std::optional<uint32_t> read_registry_number(const RegistryKey& /*key*/,
                                             const std::string& /*name*/) {
  return std::nullopt;
}

void write_registry(const RegistryKey& /*key*/, const std::string& name,
                    const std::optional<RegistryValue>& /*value*/) {
  throw Error("cannot write " + name + ": only Windows has a registry");
}

bool broadcast_environment_change() {
  return false;
}

}  // namespace provision::host

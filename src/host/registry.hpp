#pragma once

#include <memory>

#include "host/variable.hpp"

namespace provision::host {

struct RegistryKey {
  Hive hive = Hive::user;
  std::string path;
};

inline RegistryKey environment_key(Hive hive) {
  return {hive, hive == Hive::user
                    ? "Environment"
                    : R"(System\CurrentControlSet\Control\Session Manager\Environment)"};
}

// Windows's registry, with no way to write. This class itself is an empty one. Names ignore case,
// and a key that is not there holds nothing.
class RegistryView {
 public:
  virtual ~RegistryView() = default;

  // Returns the value unexpanded. Throws an Error for one that is not text, and so could not be
  // written back.
  [[nodiscard]] virtual std::optional<RegistryValue> read(const RegistryKey& /*key*/,
                                                          const std::string& /*name*/) const {
    return std::nullopt;
  }
  [[nodiscard]] virtual Strings value_names(const RegistryKey& /*key*/) const { return {}; }
  [[nodiscard]] virtual Strings subkeys(const RegistryKey& /*key*/) const { return {}; }

  // This is for readers that can do without a value. One that is not text counts as missing.
  [[nodiscard]] std::optional<RegistryValue> try_read(const RegistryKey& key,
                                                      const std::string& name) const;
};

// Opens this machine's registry, which is empty on any system but Windows.
std::shared_ptr<const RegistryView> open_registry();
// An unset `value` deletes. The change is on the disk when this returns.
void write_registry(const RegistryKey& key, const std::string& name,
                    const std::optional<RegistryValue>& value);
// Has Explorer read the variables again, so that what it starts from now on gets them. Returns
// false if some window did not answer.
bool broadcast_environment_change();

}  // namespace provision::host

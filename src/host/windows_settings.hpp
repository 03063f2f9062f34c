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

// These read the settings of the Windows that this program runs on. Other systems have none.

// Returns nothing unless the value is a DWORD.
std::optional<uint32_t> read_registry_number(const RegistryKey& key, const std::string& name);

// Returns whether other programs' paths end at 259 characters, as they do unless LongPathsEnabled
// is set.
bool limits_path_length();

// These have the form of the variables http_proxy, https_proxy and no_proxy.
struct Proxies {
  std::string http;
  std::string https;
  std::string exceptions;
};
// `servers` is "HOST:PORT", or "http=HOST:PORT;https=HOST:PORT". `exceptions` are hosts with
// semicolons between them.
Proxies parse_windows_proxies(const std::string& servers, const std::string& exceptions);
// Returns the proxies that the user has entered in Windows's settings. A set-up script is not run.
Proxies system_proxies();

}  // namespace provision::host

#pragma once

#include "host/registry.hpp"

// Settings of the Windows that this program runs on. Other systems have none.
namespace provision::host {

// Unset unless the value is a DWORD.
std::optional<uint32_t> read_registry_number(const RegistryKey& key, const std::string& name);

// Whether other programs' paths end at 259 characters, as they do unless LongPathsEnabled is set.
bool limits_path_length();

// In the form of the variables http_proxy, https_proxy and no_proxy.
struct Proxies {
  std::string http;
  std::string https;
  std::string exceptions;
};
// `servers` is "HOST:PORT", or "http=HOST:PORT;https=HOST:PORT". `exceptions` are hosts with
// semicolons between them.
Proxies parse_windows_proxies(const std::string& servers, const std::string& exceptions);
// Those that the user has set by hand in Windows's settings. A set-up script is not run.
Proxies system_proxies();

}  // namespace provision::host

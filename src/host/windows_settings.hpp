#pragma once

#include "host/registry.hpp"

// These read the settings of the Windows that this program runs on. Other systems have none.
namespace provision::host {

// Returns nothing unless the value is a DWORD.
std::optional<uint32_t> read_registry_number(const RegistryKey& key, const std::string& name);

// Whether other programs' paths end at 259 characters, as they do unless LongPathsEnabled is set.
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

#include "host/windows_settings.hpp"

#include "host/system.hpp"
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

bool limits_path_length() {
  const RegistryKey key{Hive::machine, R"(System\CurrentControlSet\Control\FileSystem)"};
  return is_windows() && read_registry_number(key, "LongPathsEnabled") != 1U;
}

Proxies parse_windows_proxies(const std::string& servers, const std::string& exceptions) {
  Proxies proxies;
  for (const auto& entry : split_words(replace_all(servers, ";", " "))) {
    const size_t sign = entry.find('=');
    const std::string scheme = sign == std::string::npos ? "" : to_lower(entry.substr(0, sign));
    const std::string server = sign == std::string::npos ? entry : entry.substr(sign + 1);
    const std::string address = contains(server, "://") ? server : "http://" + server;
    if (scheme == "http" || (scheme.empty() && proxies.http.empty())) {
      proxies.http = address;
    }
    if (scheme == "https" || (scheme.empty() && proxies.https.empty())) {
      proxies.https = address;
    }
  }
  Strings hosts{"localhost", "127.0.0.1", "::1"};  // Windows sends these through no proxy.
  for (const auto& entry : split_words(replace_all(exceptions, ";", " "))) {
    if (entry == "<-loopback>") {
      std::erase_if(hosts, [](const std::string& name) {
        return name == "localhost" || name == "127.0.0.1" || name == "::1";
      });
    } else if (entry.starts_with("*.")) {
      hosts.push_back(entry.substr(1));
    } else if (entry.ends_with(".*") && is_word(entry, ".*") && parse_number(entry.substr(0, 1))) {
      // "10.*" is the network 10.0.0.0/8.
      Strings numbers = split(entry.substr(0, entry.find(".*")), '.');
      const size_t bits = numbers.size() * 8;
      numbers.resize(4, "0");
      hosts.push_back(join(numbers, ".") + "/" + std::to_string(bits));
    } else if (!entry.starts_with('<')) {
      hosts.push_back(entry);
    }
  }
  proxies.exceptions = join(hosts, ",");
  return proxies;
}

Proxies system_proxies() {
  const RegistryKey key{Hive::user,
                        R"(Software\Microsoft\Windows\CurrentVersion\Internet Settings)"};
  if (read_registry_number(key, "ProxyEnable").value_or(0) == 0) {
    return {};
  }
  const auto text = [&](const char* name) {
    return open_registry()->try_read(key, name).value_or(RegistryValue{}).text;
  };
  return parse_windows_proxies(text("ProxyServer"), text("ProxyOverride"));
}

}  // namespace provision::host

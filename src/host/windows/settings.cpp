#include "host/windows/settings.hpp"

namespace provision::host {
namespace {

bool read_value(const std::string& key, const std::string& name, DWORD types, void* data,
                DWORD& size) {
  return RegGetValueW(HKEY_LOCAL_MACHINE, to_wide(key).c_str(), to_wide(name).c_str(), types,
                      nullptr, data, &size) == ERROR_SUCCESS;
}

}  // namespace

bool has_machine_key(const std::string& key) {
  HKEY open = nullptr;
  if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, to_wide(key).c_str(), 0, KEY_QUERY_VALUE, &open) !=
      ERROR_SUCCESS) {
    return false;
  }
  RegCloseKey(open);
  return true;
}

std::string machine_text(const std::string& key, const std::string& name) {
  constexpr DWORD k_types = RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ;
  DWORD size = 0;
  read_value(key, name, k_types, nullptr, size);
  std::wstring text(size / sizeof(wchar_t) + 1, L'\0');
  return read_value(key, name, k_types, text.data(), size)
             ? to_utf8(text.substr(0, text.find(L'\0')))
             : "";
}

std::optional<uint32_t> machine_number(const std::string& key, const std::string& name) {
  uint32_t number = 0;
  DWORD size = sizeof number;
  return read_value(key, name, RRF_RT_REG_DWORD, &number, size) ? std::optional(number)
                                                                : std::nullopt;
}

}  // namespace provision::host

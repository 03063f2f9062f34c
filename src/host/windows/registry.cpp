#include <fmt/core.h>

#include "host/windows/win32.hpp"
#include "host/windows_settings.hpp"

namespace provision::host {
namespace {

// Microsoft's "Registry element size limits": a value's name is the longest sort.
constexpr DWORD k_longest_name = 16383;

using OpenKey = std::unique_ptr<std::remove_pointer_t<HKEY>, decltype(&RegCloseKey)>;

HKEY top_of(Hive hive) {
  return hive == Hive::user ? HKEY_CURRENT_USER : HKEY_LOCAL_MACHINE;
}

Attempt attempt_to(std::string_view verb, const RegistryKey& key, const std::string& name) {
  return Attempt(fmt::format("{} {} in {}\\{}", verb, name,
                             key.hive == Hive::user ? "HKCU" : "HKLM", key.path));
}

// It returns null on failure.
OpenKey open_for_reading(const RegistryKey& key, LSTATUS& status) {
  HKEY open = nullptr;
  status = RegOpenKeyExW(top_of(key.hive), to_wide(key.path).c_str(), 0, KEY_READ, &open);
  return {status == ERROR_SUCCESS ? open : nullptr, RegCloseKey};
}

Strings names_in(const RegistryKey& key,
                 const std::function<LSTATUS(HKEY, DWORD index, wchar_t*, DWORD* size)>& next) {
  LSTATUS status = ERROR_SUCCESS;
  const OpenKey open = open_for_reading(key, status);
  Strings names;
  std::wstring name(k_longest_name + 1, L'\0');
  for (DWORD index = 0; status == ERROR_SUCCESS; ++index) {
    DWORD size = k_longest_name + 1;
    status = next(open.get(), index, name.data(), &size);
    if (status == ERROR_SUCCESS) {
      names.push_back(to_utf8({name.data(), size}));
    }
  }
  return names;
}

class OwnRegistry final : public RegistryView {
 public:
  [[nodiscard]] std::optional<RegistryValue> read(const RegistryKey& key,
                                                  const std::string& name) const override {
    const Attempt attempt = attempt_to("read", key, name);
    LSTATUS status = ERROR_SUCCESS;
    const OpenKey open = open_for_reading(key, status);
    DWORD type = REG_NONE;
    DWORD bytes = 0;
    std::wstring wide;
    // It may grow between the call that tells its size and the one that reads it.
    while (open && (wide.empty() || status == ERROR_MORE_DATA)) {
      wide.assign(bytes / sizeof(wchar_t) + 1, L'\0');
      bytes = static_cast<DWORD>(wide.size() * sizeof(wchar_t));
      status = RegQueryValueExW(open.get(), to_wide(name).c_str(), nullptr, &type,
                                reinterpret_cast<BYTE*>(wide.data()), &bytes);
    }
    if (status == ERROR_FILE_NOT_FOUND) {
      return std::nullopt;
    }
    if (status != ERROR_SUCCESS) {
      attempt.fail(static_cast<int>(status));
    }
    wide.resize(bytes / sizeof(wchar_t));
    wide.erase(wide.find_last_not_of(L'\0') + 1);
    std::string text = to_utf8(wide);
    if ((type != REG_SZ && type != REG_EXPAND_SZ) || to_wide(text) != wide ||
        text.find('\0') != std::string::npos) {
      attempt.fail("it is not plain text", "it was left as it is; fix it with regedit");
    }
    return RegistryValue{std::move(text), type == REG_EXPAND_SZ};
  }

  [[nodiscard]] Strings value_names(const RegistryKey& key) const override {
    return names_in(key, [](HKEY open, DWORD index, wchar_t* name, DWORD* size) {
      return RegEnumValueW(open, index, name, size, nullptr, nullptr, nullptr, nullptr);
    });
  }

  [[nodiscard]] Strings subkeys(const RegistryKey& key) const override {
    return names_in(key, [](HKEY open, DWORD index, wchar_t* name, DWORD* size) {
      return RegEnumKeyExW(open, index, name, size, nullptr, nullptr, nullptr, nullptr);
    });
  }
};

}  // namespace

std::shared_ptr<const RegistryView> open_registry() {
  return std::make_shared<OwnRegistry>();
}

std::optional<uint32_t> read_registry_number(const RegistryKey& key, const std::string& name) {
  DWORD number = 0;
  DWORD bytes = sizeof(number);
  const LSTATUS status =
      RegGetValueW(top_of(key.hive), to_wide(key.path).c_str(), to_wide(name).c_str(),
                   RRF_RT_REG_DWORD, nullptr, &number, &bytes);
  return status == ERROR_SUCCESS ? std::optional<uint32_t>(number) : std::nullopt;
}

void write_registry(const RegistryKey& key, const std::string& name,
                    const std::optional<RegistryValue>& value) {
  const Attempt attempt = attempt_to(value ? "write" : "delete", key, name);
  const auto check = [&](LSTATUS status) {
    if (status != ERROR_SUCCESS) {
      attempt.fail(static_cast<int>(status));
    }
  };
  HKEY made = nullptr;
  check(RegCreateKeyExW(top_of(key.hive), to_wide(key.path).c_str(), 0, nullptr, 0, KEY_SET_VALUE,
                        nullptr, &made, nullptr));
  const OpenKey open(made, RegCloseKey);
  if (value) {
    const std::wstring wide = to_wide(value->text);
    check(RegSetValueExW(made, to_wide(name).c_str(), 0, value->expands ? REG_EXPAND_SZ : REG_SZ,
                         reinterpret_cast<const BYTE*>(wide.c_str()),
                         static_cast<DWORD>((wide.size() + 1) * sizeof(wchar_t))));
  } else if (const LSTATUS status = RegDeleteValueW(made, to_wide(name).c_str());
             status != ERROR_FILE_NOT_FOUND) {
    check(status);
  }
  check(RegFlushKey(made));
}

bool broadcast_environment_change() {
  constexpr UINT k_milliseconds_for_each_window = 2000;
  return SendMessageTimeoutW(HWND_BROADCAST, WM_SETTINGCHANGE, 0,
                             reinterpret_cast<LPARAM>(L"Environment"), SMTO_ABORTIFHUNG,
                             k_milliseconds_for_each_window, nullptr) != 0;
}

}  // namespace provision::host

#include "host/windows/cards.hpp"

#include "host/windows/settings.hpp"
#include "host/wsl_driver.hpp"
// These must come after windows.h.
#include <cfgmgr32.h>
#include <fmt/core.h>
#include <setupapi.h>

#include <array>
#include <memory>

namespace provision::host {
namespace {

class Device {
 public:
  Device(HDEVINFO set, const SP_DEVINFO_DATA& data) : m_set(set), m_data(data) {}

  // Class 3 is display. A card's audio and USB functions have others.
  std::optional<Card> as_card() {
    const std::string ids = to_lower(join(texts(SPDRP_HARDWAREID), " "));
    const size_t device = ids.find("&dev_");
    if (device == std::string::npos || !contains(ids, "&cc_03")) {
      return std::nullopt;
    }
    const DWORD place = number(SPDRP_ADDRESS);
    Card card{{fmt::format("0000:{:02x}:{:02x}.{:x}", number(SPDRP_BUSNUMBER), place >> 16U,
                           place & 0xFFFFU),
               "0x" + ids.substr(device + 5, 4)},
              contains(ids, "ven_10de")};
    const std::string key = R"(SYSTEM\CurrentControlSet\Control\Class\)" + text(SPDRP_DRIVER);
    if (card.is_nvidia && machine_text(key, "ProviderName").starts_with("NVIDIA")) {
      card.driver = nvidia_release_of(machine_text(key, "DriverVersion"));
      card.gpu.name = machine_text(key, "DriverDesc");
      card.awaits_reboot = awaits_reboot();
    }
    return card;
  }

 private:
  void read(DWORD property, void* buffer, size_t size) {
    SetupDiGetDeviceRegistryPropertyW(m_set, &m_data, property, nullptr, static_cast<BYTE*>(buffer),
                                      static_cast<DWORD>(size), nullptr);
  }

  Strings texts(DWORD property) {
    std::array<wchar_t, 2048> list{};
    read(property, list.data(), sizeof list - 2 * sizeof(wchar_t));
    return read_text_list(list.data());
  }

  std::string text(DWORD property) { return join(texts(property), ""); }

  DWORD number(DWORD property) {
    DWORD value = 0;
    read(property, &value, sizeof value);
    return value;
  }

  [[nodiscard]] bool awaits_reboot() const {
    ULONG status = 0;
    ULONG problem = 0;
    return CM_Get_DevNode_Status(&status, &problem, m_data.DevInst, 0) == CR_SUCCESS &&
           ((status & DN_NEED_RESTART) != 0 || problem == CM_PROB_NEED_RESTART);
  }

  HDEVINFO m_set;
  SP_DEVINFO_DATA m_data;
};

}  // namespace

std::vector<Card> find_cards() {
  HDEVINFO set = SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES | DIGCF_PRESENT);
  if (set == INVALID_HANDLE_VALUE) {
    return {};
  }
  const std::shared_ptr<void> owner(set, SetupDiDestroyDeviceInfoList);
  std::vector<Card> cards;
  SP_DEVINFO_DATA data{.cbSize = sizeof data};
  for (DWORD index = 0; SetupDiEnumDeviceInfo(set, index, &data) != 0; ++index) {
    if (const auto card = Device(set, data).as_card()) {
      cards.push_back(*card);
    }
  }
  std::ranges::sort(cards, {}, [](const Card& card) { return card.gpu.address; });
  return cards;
}

}  // namespace provision::host

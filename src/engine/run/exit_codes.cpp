#include "engine/run/exit_codes.hpp"

#include <cstdint>
#include <map>

namespace provision {

// The numbers are those of winerror.h and ntstatus.h.
std::string windows_meaning_of(int exit_code) {
  static const std::map<uint32_t, std::string> k_meanings{
      {112, "the disk is full"},
      {740, "it needs elevation; run provision as an administrator"},
      {1223, "it was cancelled"},
      {1601, "the Windows Installer service cannot be reached"},
      {1602, "it was cancelled"},
      {1603, "it met a fatal error; its own log has the cause"},
      {1618, "another installation is running; let that finish, and run apply again"},
      {1619, "its package cannot be opened"},
      {1620, "its package is not a valid one"},
      {1625, "a policy of this machine forbids it"},
      {1633, "it is not made for this platform"},
      {1638, "another version of the product is installed; uninstall that first"},
      {1639, "it does not accept its arguments; check `args`"},
      {1641, "it has started a reboot; list the code in `reboot_codes`"},
      {3010, "it asks for a reboot; list the code in `reboot_codes`"},
      {0xC0000005, "it crashed with an access violation"},
      {0xC000007B, "it, or a DLL that it loads, is damaged or made for another processor"},
      {0xC0000135, "a DLL that it needs is missing"},
      {0xC000013A, "it was stopped with Ctrl-C"},
      {0xC0000142, "a DLL that it needs failed to start"},
  };
  // An HRESULT of this form carries one of the plain codes.
  constexpr uint32_t k_wrapped = 0x80070000;
  constexpr uint32_t k_plain = 0xFFFF;
  const auto code = static_cast<uint32_t>(exit_code);
  const auto found = k_meanings.find((code & ~k_plain) == k_wrapped ? code & k_plain : code);
  return found == k_meanings.end() ? "" : found->second;
}

}  // namespace provision

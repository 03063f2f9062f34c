#include "host/windows/security.hpp"

#include <aclapi.h>
#include <fmt/core.h>
#include <sddl.h>

#include <array>

namespace provision::host {
namespace {

constexpr uint32_t k_usual_uid = 1000;
constexpr const char* k_system = "S-1-5-18";
constexpr const char* k_administrators = "S-1-5-32-544";
constexpr const char* k_trusted_installer =
    "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";

using SidBuffer = std::array<uint64_t, (sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE) / 8 + 1>;

std::string text_of(PSID sid) {
  wchar_t* text = nullptr;
  ConvertSidToStringSidW(sid, &text);
  const std::shared_ptr<void> owner(text, LocalFree);
  return text != nullptr ? to_utf8(text) : "";
}

std::string own_sid() {
  SidBuffer buffer{};
  DWORD size = 0;
  Attempt("find out who this user is")
      .check(
          GetTokenInformation(own_token().get(), TokenUser, buffer.data(), sizeof buffer, &size));
  return text_of(reinterpret_cast<TOKEN_USER*>(buffer.data())->User.Sid);
}

// Until the user agrees to elevation, the group counts only for denying.
bool is_administrator() {
  SidBuffer sid{};
  DWORD size = sizeof sid;
  BOOL member = FALSE;
  return CreateWellKnownSid(WinBuiltinAdministratorsSid, nullptr, sid.data(), &size) != 0 &&
         CheckTokenMembership(nullptr, sid.data(), &member) != 0 && member != FALSE;
}

bool is_protected(PSECURITY_DESCRIPTOR descriptor) {
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  GetSecurityDescriptorControl(descriptor, &control, &revision);
  return (control & SE_DACL_PROTECTED) != 0;
}

bool has_own_entries(PACL list) {
  void* entry = nullptr;
  for (DWORD index = 0; list != nullptr && GetAce(list, index, &entry) != 0; ++index) {
    if ((static_cast<ACE_HEADER*>(entry)->AceFlags & INHERITED_ACE) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

uint32_t own_uid() {
  static const uint32_t uid = is_administrator() ? 0 : k_usual_uid;
  return uid;
}

Handle own_token() {
  HANDLE token = nullptr;
  Attempt("find out who this user is")
      .check(OpenProcessToken(GetCurrentProcess(),
                              TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE, &token));
  return Handle(token);
}

bool has_trusted_owner(const Handle& file) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD code = GetSecurityInfo(file.get(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner,
                                     nullptr, nullptr, nullptr, &descriptor);
  const std::shared_ptr<void> kept(descriptor, LocalFree);
  return code == ERROR_SUCCESS && owner != nullptr &&
         includes(Strings{own_sid(), k_system, k_administrators, k_trusted_installer},
                  text_of(owner));
}

Access::Access(const std::optional<Mode>& mode) {
  constexpr uint32_t k_others_read = 0044;
  constexpr uint32_t k_owner_write = 0200;
  if (!mode || (mode->bits & k_others_read) != 0) {
    return;
  }
  const std::string list = fmt::format("D:P(A;OICI;{};;;{})(A;OICI;FA;;;{})(A;OICI;FA;;;{})",
                                       (mode->bits & k_owner_write) != 0 ? "FA" : "FRFX", own_sid(),
                                       k_system, k_administrators);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  Attempt("make an access list")
      .check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
          to_wide(list).c_str(), SDDL_REVISION_1, &descriptor, nullptr));
  m_descriptor = {descriptor, LocalFree};
}

Access Access::like(const Path& file) {
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  GetNamedSecurityInfoW(long_name(file).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                        nullptr, &list, nullptr, &descriptor);
  Access access(std::nullopt);
  access.m_descriptor = {descriptor, LocalFree};
  if (descriptor == nullptr || !(is_protected(descriptor) || has_own_entries(list))) {
    access.m_descriptor.reset();
  }
  return access;
}

SECURITY_ATTRIBUTES Access::attributes() const {
  return {sizeof(SECURITY_ATTRIBUTES), m_descriptor.get(), FALSE};
}

void Access::apply_to(const Handle& file, const Attempt& attempt) const {
  BOOL present = FALSE;
  BOOL defaulted = FALSE;
  PACL list = nullptr;
  attempt.check(GetSecurityDescriptorDacl(m_descriptor.get(), &present, &list, &defaulted));
  const DWORD code = SetSecurityInfo(
      file.get(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION,
      nullptr, nullptr, list, nullptr);
  // FAT and exFAT have no access lists.
  if (code != ERROR_SUCCESS && code != ERROR_NOT_SUPPORTED && code != ERROR_INVALID_FUNCTION) {
    attempt.fail(static_cast<int>(code));
  }
}

}  // namespace provision::host

#include <fmt/core.h>

#include "host/system.hpp"
#include "host/windows/certificates.hpp"
// These must come after windows.h.
#include <softpub.h>
#include <wintrust.h>

namespace provision::host {
namespace {

std::string fault_of(LONG status) {
  switch (status) {
    case ERROR_SUCCESS:
      return {};
    case TRUST_E_NOSIGNATURE:
      return "is not signed";
    case TRUST_E_SUBJECT_FORM_UNKNOWN:
    case TRUST_E_PROVIDER_UNKNOWN:
      return "is not a signed program or package";
    case TRUST_E_BAD_DIGEST:
      return "has been changed since it was signed";
    case CERT_E_UNTRUSTEDROOT:
    case CERT_E_CHAINING:
      return "is signed with a certificate from no authority that this machine trusts";
    case CERT_E_REVOKED:
    case CRYPT_E_REVOKED:
      return "is signed with a certificate that has been revoked";
    case CERT_E_WRONG_USAGE:
      return "is signed with a certificate that is not for signing programs";
    case CERT_E_EXPIRED:
      return "is signed with a certificate that is not valid at this date";
    default:
      return fmt::format("has a signature that Windows refuses (0x{:08X}): {}",
                         static_cast<DWORD>(status), describe_error(static_cast<DWORD>(status)));
  }
}

// Wine's WinVerifyTrust passes a chain that reaches no root, one that leads through a certificate
// that may not issue others, and a web server's certificate. So these are checked here too.
LONG status_of(const CRYPT_PROVIDER_SGNR& signer) {
  constexpr DWORD k_broken = CERT_TRUST_IS_PARTIAL_CHAIN | CERT_TRUST_IS_UNTRUSTED_ROOT |
                             CERT_TRUST_IS_NOT_SIGNATURE_VALID | CERT_TRUST_IS_CYCLIC |
                             CERT_TRUST_INVALID_BASIC_CONSTRAINTS;
  const CERT_CHAIN_CONTEXT* chain = signer.pChainContext;
  if (chain == nullptr || (chain->TrustStatus.dwErrorStatus & k_broken) != 0) {
    return CERT_E_CHAINING;
  }
  return allows_use(*signer.pasCertChain->pCert, szOID_PKIX_KP_CODE_SIGNING) ? ERROR_SUCCESS
                                                                             : CERT_E_WRONG_USAGE;
}

void name_signer(Signature& signature, HANDLE state) {
  CRYPT_PROVIDER_DATA* data = WTHelperProvDataFromStateData(state);
  const CRYPT_PROVIDER_SGNR* signer =
      data != nullptr ? WTHelperGetProvSignerFromChain(data, 0, FALSE, 0) : nullptr;
  if (signer == nullptr || signer->csCertChain == 0) {
    signature.fault = "has a signature that names no signer";
    return;
  }
  signature.fault = fault_of(status_of(*signer));
  const CERT_CONTEXT* certificate = signer->pasCertChain->pCert;
  // Each call gives the size with the closing NUL.
  const auto text_of = [](const std::function<DWORD(wchar_t*, DWORD)>& call) {
    std::wstring text(call(nullptr, 0), L'\0');
    text.resize(call(text.data(), static_cast<DWORD>(text.size())) - 1);
    return to_utf8(text);
  };
  signature.name = text_of([&](wchar_t* buffer, DWORD size) {
    return CertGetNameStringW(certificate, CERT_NAME_SIMPLE_DISPLAY_TYPE, 0, nullptr, buffer, size);
  });
  signature.subject = text_of([&](wchar_t* buffer, DWORD size) {
    return CertNameToStrW(X509_ASN_ENCODING, &certificate->pCertInfo->Subject,
                          CERT_X500_NAME_STR | CERT_NAME_STR_REVERSE_FLAG, buffer, size);
  });
}

LONG verify(const Path& file, bool may_use_network, Signature& signature) {
  const std::wstring name = long_name(file);
  WINTRUST_FILE_INFO subject{.cbStruct = sizeof subject, .pcwszFilePath = name.c_str()};
  WINTRUST_DATA request{.cbStruct = sizeof request, .dwUIChoice = WTD_UI_NONE};
  request.fdwRevocationChecks =
      signature.revocation_checked ? WTD_REVOKE_WHOLECHAIN : WTD_REVOKE_NONE;
  request.dwUnionChoice = WTD_CHOICE_FILE;
  request.pFile = &subject;
  request.dwStateAction = WTD_STATEACTION_VERIFY;
  request.dwProvFlags = (signature.revocation_checked ? 0 : WTD_REVOCATION_CHECK_NONE) |
                        (may_use_network ? 0 : WTD_CACHE_ONLY_URL_RETRIEVAL);
  GUID action = WINTRUST_ACTION_GENERIC_VERIFY_V2;
  const LONG status = WinVerifyTrust(static_cast<HWND>(INVALID_HANDLE_VALUE), &action, &request);
  signature.fault = fault_of(status);
  if (status == ERROR_SUCCESS) {
    name_signer(signature, request.hWVTStateData);
  }
  request.dwStateAction = WTD_STATEACTION_CLOSE;
  WinVerifyTrust(static_cast<HWND>(INVALID_HANDLE_VALUE), &action, &request);
  return status;
}

}  // namespace

Signature read_signature(const Path& file, bool may_use_network) {
  Signature signature{.revocation_checked = true};
  const LONG status = verify(file, may_use_network, signature);
  // A machine behind a mirror often cannot reach the lists.
  if (status == CERT_E_REVOCATION_FAILURE || status == CRYPT_E_REVOCATION_OFFLINE ||
      status == CRYPT_E_NO_REVOCATION_CHECK) {
    signature.revocation_checked = false;
    verify(file, may_use_network, signature);
  }
  return signature;
}

}  // namespace provision::host

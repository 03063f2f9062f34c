#include "host/windows/certificates.hpp"

namespace provision::host {

bool allows_use(const CERT_CONTEXT& certificate, const char* identifier) {
  DWORD size = 0;
  CertGetEnhancedKeyUsage(&certificate, 0, nullptr, &size);
  std::vector<std::byte> storage(std::max<size_t>(size, sizeof(CERT_ENHKEY_USAGE)));
  auto* usage = reinterpret_cast<CERT_ENHKEY_USAGE*>(storage.data());
  if (CertGetEnhancedKeyUsage(&certificate, 0, usage, &size) == 0 || usage->cUsageIdentifier == 0) {
    return last_error() == CRYPT_E_NOT_FOUND;
  }
  const Strings uses(usage->rgpszUsageIdentifier,
                     usage->rgpszUsageIdentifier + usage->cUsageIdentifier);
  return includes(uses, identifier);
}

}  // namespace provision::host

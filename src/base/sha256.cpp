#include "base/sha256.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace provision {

Sha256 Sha256::parse(std::string_view text) {
  std::string hex = to_lower(text);
  if (hex.size() != 64 || hex.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error(fmt::format("'{}' is not a SHA-256 hash", text),
                "give the 64 hexadecimal digits that sha256sum prints");
  }
  return Sha256(std::move(hex));
}

Sha256 Sha256::of(std::string_view data) {
  Sha256Stream stream;
  stream.update(data);
  return stream.finish();
}

Sha256Stream::Sha256Stream() : m_context(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!m_context || EVP_DigestInit_ex(m_context.get(), EVP_sha256(), nullptr) != 1) {
    throw Error("OpenSSL offers no SHA-256");
  }
}

void Sha256Stream::update(std::string_view data) {
  EVP_DigestUpdate(m_context.get(), data.data(), data.size());
}

Sha256 Sha256Stream::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr);
  std::string hex;
  for (const unsigned char byte : digest) {
    hex += fmt::format("{:02x}", byte);
  }
  return Sha256(std::move(hex));
}

}  // namespace provision

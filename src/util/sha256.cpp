#include "util/sha256.hpp"

#include <fmt/core.h>
#include <openssl/sha.h>

#include <array>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

constexpr std::string_view k_digits = "0123456789abcdef";

}  // namespace

Sha256 Sha256::parse(std::string_view text) {
  std::string hex = to_lower(text);
  if (hex.size() != 64 || hex.find_first_not_of(k_digits) != std::string::npos) {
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

// EVP, which replaces these calls, would first load OpenSSL's configuration and providers. That
// takes longer than a whole check.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

Sha256Stream::Sha256Stream()
    : m_context(new SHA256_CTX, [](SHA256_CTX* context) { delete context; }) {
  SHA256_Init(m_context.get());
}

void Sha256Stream::update(std::string_view data) {
  SHA256_Update(m_context.get(), data.data(), data.size());
}

Sha256 Sha256Stream::finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), m_context.get());
  std::string hex;
  hex.reserve(2 * digest.size());
  for (const unsigned byte : digest) {
    hex += {k_digits[byte >> 4U], k_digits[byte & 15U]};
  }
  return Sha256(std::move(hex));
}

#pragma GCC diagnostic pop

}  // namespace provision

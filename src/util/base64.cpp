#include "util/base64.hpp"

#include <openssl/evp.h>

#include <vector>

namespace provision {

std::string to_base64(std::string_view text) {
  const std::vector<unsigned char> bytes(text.begin(), text.end());
  std::vector<unsigned char> encoded(4 * (bytes.size() / 3 + 1) + 1);
  const int size = EVP_EncodeBlock(encoded.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {encoded.begin(), encoded.begin() + size};
}

}  // namespace provision

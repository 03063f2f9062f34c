#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace provision::fetch {

class Fingerprint {
 public:
  // The text must be 40 or 64 hexadecimal digits; blanks, case and a leading 0x are ignored. Throws
  // an Error for anything else, a short key id included.
  static Fingerprint parse(std::string_view text);

  [[nodiscard]] const std::string& hex() const { return m_hex; }  // The digits are upper case.
  bool operator==(const Fingerprint&) const = default;

 private:
  explicit Fingerprint(std::string hex) : m_hex(std::move(hex)) {}
  std::string m_hex;
};

struct PublicKey {
  Fingerprint fingerprint;  // This is the primary key's fingerprint.
  std::string packets;      // The key and its subkeys form a binary keyring that any apt reads.
};

// Reads the keys of an armoured or binary OpenPGP file. Throws an Error if it is neither.
std::vector<PublicKey> read_public_keys(std::string_view data);
// Returns the key as text, which is the only form that rpm imports.
std::string armour(const PublicKey& key);

}  // namespace provision::fetch

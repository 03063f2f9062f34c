// Packets, armour and fingerprints are those of RFC 9580, sections 4.2, 6 and 5.5.4.
#include "fetch/openpgp.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>

#include "util/error.hpp"
#include "util/text.hpp"

namespace provision::fetch {
namespace {

enum class Tag : uint8_t {
  signature = 2,
  secret_key = 5,
  public_key = 6,
  secret_subkey = 7,
  marker = 10,
  trust = 12,
  user_id = 13,
  public_subkey = 14,
  user_attribute = 17,
  padding = 21,
};

struct Packet {
  Tag tag;
  std::string_view body;
  std::string_view whole;
};

constexpr std::string_view k_begin = "-----BEGIN PGP PUBLIC KEY BLOCK-----";
constexpr std::string_view k_end = "-----END PGP PUBLIC KEY BLOCK-----";
constexpr const char* k_export_hint = "it must be a public key, as 'gpg --export' writes it";

[[noreturn]] void refuse_damaged(std::string_view reason) {
  throw Error(fmt::format("the OpenPGP key file is damaged: {}", reason), k_export_hint);
}

[[noreturn]] void refuse_secret() {
  throw Error("the key file holds a secret key", k_export_hint);
}

[[noreturn]] void refuse_other(std::string_view data) {
  const std::string lower = to_lower(data);
  if (contains(lower, "<html") || contains(lower, "<!doctype html")) {
    throw Error("the key file is an HTML page, not an OpenPGP key",
                "it may be a login form or a proxy's notice: open the address in a browser");
  }
  throw Error("the key file holds no OpenPGP public key", k_export_hint);
}

std::string_view take(std::string_view& data, size_t size) {
  if (size > data.size()) {
    refuse_damaged("it ends within a packet");
  }
  const std::string_view taken = data.substr(0, size);
  data.remove_prefix(size);
  return taken;
}

size_t take_number(std::string_view& data, size_t bytes) {
  size_t number = 0;
  for (const char byte : take(data, bytes)) {
    number = number << 8U | static_cast<unsigned char>(byte);
  }
  return number;
}

size_t take_length(std::string_view& data, size_t header) {
  if ((header & 0x40U) == 0) {  // The old form names the size of its length.
    if (const size_t form = header & 3U; form < 3) {
      return take_number(data, size_t{1} << form);
    }
  } else if (const size_t first = take_number(data, 1); first < 192) {
    return first;
  } else if (first < 224) {
    return ((first - 192) << 8U) + take_number(data, 1) + 192;
  } else if (first == 255) {
    return take_number(data, 4);
  }
  refuse_damaged("a packet does not state its length");
}

Tag tag_of(size_t header) {
  return static_cast<Tag>((header & 0x40U) != 0 ? header & 0x3fU : (header >> 2U) & 0xfU);
}

Packet take_packet(std::string_view& data) {
  const std::string_view start = data;
  const size_t header = take_number(data, 1);
  if ((header & 0x80U) == 0) {
    refuse_damaged("something in it is not a packet");
  }
  const size_t length = take_length(data, header);
  const std::string_view body = take(data, length);
  return {tag_of(header), body, start.substr(0, start.size() - data.size())};
}

Fingerprint fingerprint_of(std::string_view key) {
  std::string_view rest = key;
  const size_t version = take_number(rest, 1);
  if (version != 4 && version != 6) {
    throw Error(fmt::format("the key file holds a key of OpenPGP version {}", version),
                "only versions 4 and 6 can be checked");
  }
  const bool is_v4 = version == 4;
  if (is_v4 && key.size() > UINT16_MAX) {
    refuse_damaged("a key is too long");
  }
  std::string hashed(1, is_v4 ? '\x99' : '\x9b');
  for (unsigned bytes = is_v4 ? 2 : 4; bytes-- > 0;) {
    hashed += static_cast<char>(key.size() >> (8 * bytes));
  }
  hashed += key;

  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(hashed.data(), hashed.size(), digest.data(), &size,
                 is_v4 ? EVP_sha1() : EVP_sha256(), nullptr) != 1) {
    throw Error("OpenSSL cannot compute the key's fingerprint");
  }
  std::string hex;
  for (unsigned i = 0; i < size; ++i) {
    hex += fmt::format("{:02X}", digest.at(i));
  }
  return Fingerprint::parse(hex);
}

void read_packets(std::string_view data, std::vector<PublicKey>& keys) {
  const size_t earlier = keys.size();
  while (!data.empty()) {
    const Packet packet = take_packet(data);
    switch (packet.tag) {
      case Tag::public_key:
        keys.push_back({fingerprint_of(packet.body), std::string(packet.whole)});
        break;
      case Tag::signature:
      case Tag::user_id:
      case Tag::user_attribute:
      case Tag::public_subkey:
        if (keys.size() == earlier) {
          refuse_damaged("it does not start with a key");
        }
        keys.back().packets += packet.whole;
        break;
      case Tag::marker:
      case Tag::trust:
      case Tag::padding:
        break;
      case Tag::secret_key:
      case Tag::secret_subkey:
        refuse_secret();
      default:
        refuse_damaged("it holds a packet that is no part of a key");
    }
  }
}

// The checksum is ignored, as the RFC asks.
std::string decode_armour(std::string_view block) {
  std::vector<unsigned char> encoded;
  for (const auto& line : split_lines(block)) {
    const std::string_view text = trim(line);
    const bool is_checksum = text.size() == 5 && text.starts_with('=');
    if (!is_checksum && !contains(text, ":")) {
      encoded.insert(encoded.end(), text.begin(), text.end());
    }
  }
  std::vector<unsigned char> decoded(encoded.size());
  int size = EVP_DecodeBlock(decoded.data(), encoded.data(), static_cast<int>(encoded.size()));
  // OpenSSL decodes padding as zeros.
  size -= static_cast<int>(std::ranges::count(encoded, '='));
  if (size <= 0) {
    refuse_damaged("its armour is not base64");
  }
  return {decoded.begin(), decoded.begin() + size};
}

void read_armour(std::string_view text, std::vector<PublicKey>& keys) {
  if (contains(text, "-----BEGIN PGP PRIVATE KEY BLOCK-----")) {
    refuse_secret();
  }
  for (size_t at = 0; (at = text.find(k_begin)) != std::string_view::npos;) {
    text.remove_prefix(at + k_begin.size());
    const size_t end = text.find(k_end);
    if (end == std::string_view::npos) {
      refuse_damaged("its armour has no end");
    }
    read_packets(decode_armour(take(text, end)), keys);
  }
}

std::string base64_of(std::string_view data) {
  const std::vector<unsigned char> bytes(data.begin(), data.end());
  std::vector<unsigned char> text(bytes.size() / 3 * 4 + 5);
  const int size = EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {text.begin(), text.begin() + size};
}

// The RFC has made the checksum optional, but older rpm insists on it.
std::string crc24_of(std::string_view data) {
  uint32_t crc = 0xb704ce;
  for (const char byte : data) {
    crc ^= uint32_t{static_cast<unsigned char>(byte)} << 16U;
    for (int bit = 0; bit < 8; ++bit) {
      crc = (crc << 1U) ^ ((crc & 0x800000U) != 0 ? 0x1864cfbU : 0);
    }
  }
  return {static_cast<char>(crc >> 16U), static_cast<char>(crc >> 8U), static_cast<char>(crc)};
}

bool is_binary(std::string_view data) {
  const size_t header = data.empty() ? 0 : take_number(data, 1);
  return (header & 0x80U) != 0 &&
         includes(std::array{Tag::public_key, Tag::secret_key, Tag::marker}, tag_of(header));
}

}  // namespace

Fingerprint Fingerprint::parse(std::string_view text) {
  std::string hex = join(split_words(text), "");
  hex.erase(0, to_lower(hex).starts_with("0x") ? 2 : 0);
  for (char& c : hex) {
    c = c >= 'a' && c <= 'f' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  const bool is_hex = hex.find_first_not_of("0123456789ABCDEF") == std::string::npos;
  if (is_hex && (hex.size() == 40 || hex.size() == 64)) {
    return Fingerprint(std::move(hex));
  }
  const bool is_key_id = is_hex && (hex.size() == 8 || hex.size() == 16);
  throw Error(fmt::format("'{}' is {}", text,
                          is_key_id ? "a key id, which can be forged, and not a fingerprint"
                                    : "not a key's fingerprint"),
              "give all 40 or 64 hexadecimal digits that 'gpg --show-keys FILE' prints");
}

std::vector<PublicKey> read_public_keys(std::string_view data) {
  std::vector<PublicKey> keys;
  if (is_binary(data)) {
    read_packets(data, keys);
  } else {
    read_armour(data, keys);
  }
  if (keys.empty()) {
    refuse_other(data);
  }
  return keys;
}

std::string armour(const PublicKey& key) {
  constexpr size_t k_line_length = 64;
  const std::string encoded = base64_of(key.packets);
  std::string lines;
  for (size_t at = 0; at < encoded.size(); at += k_line_length) {
    lines += encoded.substr(at, k_line_length) + "\n";
  }
  return fmt::format("{}\n\n{}={}\n{}\n", k_begin, lines, base64_of(crc24_of(key.packets)), k_end);
}

}  // namespace provision::fetch

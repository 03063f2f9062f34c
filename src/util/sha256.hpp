#pragma once

#include <memory>
#include <string>
#include <string_view>

struct SHA256state_st;  // NOLINT(readability-identifier-naming): OpenSSL's name.

namespace provision {

class Sha256 {
 public:
  // The text must be 64 hexadecimal digits in either case. Throws an Error for anything else.
  static Sha256 parse(std::string_view text);
  static Sha256 of(std::string_view data);

  [[nodiscard]] const std::string& hex() const { return m_hex; }
  bool operator==(const Sha256&) const = default;

 private:
  friend class Sha256Stream;
  explicit Sha256(std::string hex) : m_hex(std::move(hex)) {}

  std::string m_hex;
};

class Sha256Stream {
 public:
  Sha256Stream();
  void update(std::string_view data);
  Sha256 finish();

 private:
  std::unique_ptr<SHA256state_st, void (*)(SHA256state_st*)> m_context;
};

}  // namespace provision

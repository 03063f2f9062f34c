#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace provision {

// A mode holds permission bits, including the set-id and sticky bits.
struct Mode {
  uint32_t bits = 0;

  // The text is always octal: "644", "0644" and "0o644" are one mode. Throws an Error for anything
  // else.
  static Mode parse(std::string_view text);
  [[nodiscard]] std::string str() const;                                // An example is "0644".
  [[nodiscard]] bool is_public() const { return (bits & 0004U) != 0; }  // Everyone may read it.
  bool operator==(const Mode&) const = default;
};

inline constexpr Mode k_file_mode{0644};
inline constexpr Mode k_folder_mode{0755};
inline constexpr Mode k_private_file_mode{0600};
inline constexpr Mode k_private_folder_mode{0700};

}  // namespace provision

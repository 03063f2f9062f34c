#pragma once

#include <windows.h>

#include <cstdint>

// Windows counts tenths of microseconds since 1601.
namespace provision::host {

inline constexpr int64_t k_ticks_per_second = 10'000'000;
inline constexpr int64_t k_seconds_until_1970 = 11'644'473'600;

inline int64_t seconds_of(const FILETIME& time) {
  const uint64_t ticks = (uint64_t{time.dwHighDateTime} << 32U) | time.dwLowDateTime;
  return static_cast<int64_t>(ticks / k_ticks_per_second) - k_seconds_until_1970;
}

inline FILETIME file_time_of(int64_t seconds) {
  const uint64_t ticks =
      (static_cast<uint64_t>(seconds) + k_seconds_until_1970) * k_ticks_per_second;
  return {static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32U)};
}

}  // namespace provision::host

#pragma once

#include "host/facts.hpp"

// The stack, verification and diagnosis share these facts about Windows and WSL.
namespace provision {

// This advice fixes a missing or old driver.
inline constexpr const char* k_windows_remedy =
    "run `provision apply windows-driver --upgrade driver` as administrator";
inline constexpr const char* k_wsl_remedy =
    "run `provision.exe apply windows-driver --upgrade driver` on the Windows side, as "
    "administrator, and then `wsl --shutdown`";

inline bool has_windows_driver(const Facts& facts) {
  return facts.is_windows() || facts.wsl;
}

// Returns the variable that tells the loader where libraries are.
inline const char* library_variable(const Facts& facts) {
  return facts.is_windows() ? "PATH" : "LD_LIBRARY_PATH";
}

inline const char* driver_library(const Facts& facts) {
  return facts.is_windows() ? "nvcuda.dll" : "libcuda.so.1";
}

// Returns "cublas" for "libcublas.so.12" and for "cublas64_12.dll".
inline std::string library_stem(const std::string& library) {
  const std::string stem = library.substr(0, library.find('.'));
  if (library.ends_with(".dll")) {
    return stem.substr(0, std::min(stem.find("64_"), stem.find('_')));
  }
  return stem.starts_with("lib") ? stem.substr(3) : stem;
}

}  // namespace provision

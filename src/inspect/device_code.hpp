#pragma once

#include <compare>
#include <set>

#include "inspect/elf.hpp"

namespace provision::inspect {

// A GPU architecture that code is compiled for.
struct Architecture {
  bool is_ptx = false;  // The driver compiles PTX. Anything else is machine code.
  uint32_t number = 0;  // It is 86 for compute capability 8.6.
  char suffix = 0;      // 'a' is for just that capability, and 'f' for its family.
  uint32_t isa = 0;     // It is 92 for PTX of version 9.2, and 0 for machine code.

  // Returns whether a card of that capability, such as 86, can use the code.
  [[nodiscard]] bool suits(uint32_t card) const;
  [[nodiscard]] std::string str() const;  // Examples are "sm_90a" and "compute_80".

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const Architecture&) const = default;
};

using Architectures = std::set<Architecture>;

// A library's NVIDIA code lies in containers, usually one for each source file. The driver takes
// one entry of each.
struct DeviceCode {
  std::map<Architectures, size_t> containers;  // It counts those that hold kernels.
  Architectures architectures;                 // These include containers with no kernel.
  size_t unread = 0;  // This many containers hold only kinds of code that are not known here.
};

// Reads the section .nv_fatbin. Nothing is decompressed. Throws an Error if it is malformed.
DeviceCode read_device_code(const host::OpenFile& file, Span section);

// Returns the capabilities that a compiler's own texts name, as 90 for "sm_90".
std::set<uint32_t> capabilities_named_in(const Elf& compiler);

}  // namespace provision::inspect

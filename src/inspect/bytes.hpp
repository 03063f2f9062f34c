#pragma once

#include <string_view>

#include "host/file_view.hpp"
#include "util/error.hpp"

namespace provision::inspect {

// These functions read the little-endian numbers and the texts of a binary file. Each checks its
// bounds, since the file may be hostile.

inline uint64_t number_at(std::string_view bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Error("a table in it is cut short");
  }
  uint64_t number = 0;
  for (size_t i = size; i > 0; --i) {
    number = number << 8U | static_cast<unsigned char>(bytes[offset + i - 1]);
  }
  return number;
}

inline uint16_t u16_at(std::string_view bytes, size_t offset) {
  return static_cast<uint16_t>(number_at(bytes, offset, sizeof(uint16_t)));
}

inline uint32_t u32_at(std::string_view bytes, size_t offset) {
  return static_cast<uint32_t>(number_at(bytes, offset, sizeof(uint32_t)));
}

inline uint64_t u64_at(std::string_view bytes, size_t offset) {
  return number_at(bytes, offset, sizeof(uint64_t));
}

// Returns the text up to the next zero byte, or up to the end.
inline std::string text_at(std::string_view bytes, size_t offset) {
  bytes.remove_prefix(std::min(offset, bytes.size()));
  return std::string(bytes.substr(0, bytes.find('\0')));
}

// This is a stretch of a file.
struct Span {
  uint64_t offset = 0;
  uint64_t size = 0;

  [[nodiscard]] bool fits_in(uint64_t whole) const {
    return offset <= whole && size <= whole - offset;
  }
};

inline std::string read_span(const host::OpenFile& file, Span span) {
  if (!span.fits_in(file.size())) {
    throw Error("a table in it lies past its end");
  }
  return file.read(span.offset, span.size);
}

}  // namespace provision::inspect

#pragma once

#include <string>
#include <string_view>

#include "util/blocks.hpp"

namespace provision {

inline bool has_block(std::string_view text, const Block& block) {
  return BlockFile(text).find(block).has_value();
}

inline std::string with_block(std::string_view text, const Block& block) {
  BlockFile file(text);
  file.set(block);
  return file.text();
}

}  // namespace provision

#pragma once

#include <vector>

#include "base/blocks.hpp"

namespace provision {

// The name and comment sign of each block that opens in `text`.
std::vector<Block> blocks_in(std::string_view text);
// What is the file's own, less the end of its last line, which adding a block may have added.
std::string without_blocks(std::string text, const std::vector<Block>& blocks);

}  // namespace provision

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace provision {

// A marked part of someone else's file.
struct Block {
  enum class Place { end, start, before, after };

  std::string name;
  std::optional<std::string> content;  // Without it, the block is taken out.
  std::string comment = "#";
  Place place = Place::end;  // Of a new block. One that is there stays where it is.
  std::string anchor;
  bool for_shell = false;  // A shell takes a CR for text, so this gets LF whatever the file has.
};

// True if a line of `text` would be read as the marker of some block.
bool holds_marker(std::string_view text);
bool has_block(std::string_view text, const Block& block);
// What lies between its markers, with LF for line ends. Unset if it is not there.
std::optional<std::string> content_of(std::string_view text, const Block& block);
// `text` with the block as wanted, and all else as it was. Throws an Error for a lone, doubled or
// misplaced marker.
std::string with_block(std::string_view text, const Block& block);

// The name and comment sign of each block that opens in `text`.
std::vector<Block> blocks_in(std::string_view text);
// What is the file's own, less the end of its last line, which adding a block may have added.
std::string without_blocks(std::string text, const std::vector<Block>& blocks);

}  // namespace provision

#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace provision {

// A block is a marked part of someone else's file.
struct Block {
  enum class Place { end, start, before, after };

  std::string name;
  std::optional<std::string> content;  // If this is unset, the block is removed.
  std::string comment = "#";
  Place place = Place::end;  // A new block goes here. An existing one stays where it is.
  std::string anchor;
  bool for_shell = false;  // A shell takes a CR for text, so its blocks always get LF.
};

// This class parses a text file once, and then finds and edits its blocks.
//
// A block is known by its name, whatever comment sign its markers have. One that someone has
// commented out, markers and all, is ordinary text. Each call throws an Error if the block has a
// lone, doubled or misplaced marker.
class BlockFile {
 public:
  explicit BlockFile(std::string_view text);
  BlockFile(const BlockFile&) = delete;
  BlockFile& operator=(const BlockFile&) = delete;

  // Returns the block with the comment sign that this file uses and LF line ends, if it is there.
  [[nodiscard]] std::optional<Block> find(const Block& block) const;
  // Makes the block as wanted, and leaves all else as it was. Returns whether the text changed.
  bool set(const Block& block);
  [[nodiscard]] std::string text() const;

 private:
  // A piece is one marker line, or a run of other lines.
  struct Piece {
    enum class Kind { plain, opening, closing };

    std::string text;
    Kind kind = Kind::plain;
    std::string comment;
    size_t line = 0;
  };
  using Cursor = std::list<Piece>::iterator;
  struct Span {
    Cursor opening;
    Cursor closing;
  };

  // The span with the block's own comment sign comes first.
  [[nodiscard]] std::vector<Span> spans_of(const Block& block) const;
  void erase(const Span& span, const std::string& name);
  void insert(Cursor before, const Block& block, const std::string& content, std::string_view end);
  Cursor insertion_point(const Block& block);
  Cursor find_anchor(const std::string& anchor);
  // Splits a plain piece so that the line at `offset` is a piece of its own.
  Cursor isolate_line(Cursor piece, size_t offset);

  std::string m_byte_order_mark;
  std::string_view m_line_end;  // Most of the file's lines end with this.
  bool m_is_binary = false;
  std::list<Piece> m_pieces;
  std::map<std::string, std::vector<Cursor>> m_markers;  // The key is the block's name.
  std::map<std::string, Cursor> m_anchors;
};

// Returns whether a shell reads a file of this name.
bool is_shell_file(std::string_view name);
// Returns whether a line of `text` would be read as a block's marker.
bool holds_marker(std::string_view text);

// Returns the name and comment sign of each block that opens in `text`.
std::vector<Block> blocks_in(std::string_view text);
// Returns the file's own text. The last line end is dropped, since adding a block may have added
// it.
std::string without_blocks(std::string text, const std::vector<Block>& blocks);

}  // namespace provision

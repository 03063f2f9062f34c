#pragma once

#include <list>
#include <map>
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

// A text file, read once, whose blocks are then found and edited without reading it again.
//
// A block is known by its name, whatever comment sign its markers have. One that someone has
// commented out, markers and all, is ordinary text. Each call throws an Error if the block has a
// lone, doubled or misplaced marker.
class BlockFile {
 public:
  explicit BlockFile(std::string_view text);
  BlockFile(const BlockFile&) = delete;
  BlockFile& operator=(const BlockFile&) = delete;

  // With the comment sign that it has here, and LF for line ends. Unset if it is not there.
  [[nodiscard]] std::optional<Block> find(const Block& block) const;
  // Makes the block as wanted, and leaves all else as it was. Returns whether the text changed.
  bool set(const Block& block);
  [[nodiscard]] std::string text() const;

 private:
  // One marker line, or a run of other lines.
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

  // The one with the block's own comment sign comes first.
  [[nodiscard]] std::vector<Span> spans_of(const Block& block) const;
  void erase(const Span& span, const std::string& name);
  void insert(Cursor before, const Block& block, const std::string& content, std::string_view end);
  Cursor insertion_point(const Block& block);
  Cursor find_anchor(const std::string& anchor);
  // Makes the line at that offset of a plain piece a piece of its own.
  Cursor isolate_line(Cursor piece, size_t offset);

  std::string m_byte_order_mark;
  std::string_view m_line_end;  // That of most lines.
  bool m_is_binary = false;
  std::list<Piece> m_pieces;
  std::map<std::string, std::vector<Cursor>> m_markers;  // By their block's name.
  std::map<std::string, Cursor> m_anchors;
};

// Whether a shell reads a file of this name.
bool is_shell_file(std::string_view name);
// True if a line of `text` would be read as the marker of some block.
bool holds_marker(std::string_view text);

// The name and comment sign of each block that opens in `text`.
std::vector<Block> blocks_in(std::string_view text);
// What is the file's own, less the end of its last line, which adding a block may have added.
std::string without_blocks(std::string text, const std::vector<Block>& blocks);

}  // namespace provision

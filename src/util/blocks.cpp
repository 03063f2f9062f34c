#include "util/blocks.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "util/encoding.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace provision {
namespace {

constexpr std::string_view k_opening = " >>> provision: ";
constexpr std::string_view k_closing = " <<< provision: ";

struct Marker {
  bool opens = false;
  std::string_view comment;
  std::string_view name;
};

std::optional<Marker> marker_in(std::string_view line) {
  constexpr size_t k_end_size = 4;
  const bool opens = trim(line).ends_with(" >>>");
  const size_t at = opens || trim(line).ends_with(" <<<") ? line.find(opens ? k_opening : k_closing)
                                                          : std::string_view::npos;
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view rest = trim(line.substr(at + k_opening.size()));
  return Marker{opens, trim(line.substr(0, at)),
                rest.substr(0, rest.size() - std::min(rest.size(), k_end_size))};
}

// Removes the first line from `text`, and returns it with its line end.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

std::string with_line_ends(std::string_view text, std::string_view end) {
  const Strings lines = split_lines(text);
  return lines.empty() ? "" : join(lines, end).append(end);
}

// An editor puts one more comment sign before each line, the markers included.
bool is_commented_out(std::string_view comment, std::string_view content) {
  constexpr std::array<std::string_view, 3> k_signs{"#", ";", "//"};
  return std::ranges::any_of(k_signs, [&](std::string_view sign) {
    return comment.starts_with(sign) && comment != sign &&
           std::ranges::all_of(split_lines(content), [&](const std::string& line) {
             return trim(line).empty() || trim(line).starts_with(sign);
           });
  });
}

std::string_view without_mark(std::string_view text) {
  return text.substr(byte_order_mark(text).size());
}

}  // namespace

BlockFile::BlockFile(std::string_view text)
    : m_byte_order_mark(byte_order_mark(text)),
      m_is_binary(contains(text, std::string_view("\0", 1))) {
  size_t ends = 0;
  size_t windows_ends = 0;
  text = without_mark(text);
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    ends += line.ends_with('\n') ? 1 : 0;
    windows_ends += line.ends_with("\r\n") ? 1 : 0;
    if (const auto marker = marker_in(line)) {
      m_pieces.push_back({std::string(line),
                          marker->opens ? Piece::Kind::opening : Piece::Kind::closing,
                          std::string(marker->comment), number});
      m_markers[std::string(marker->name)].push_back(std::prev(m_pieces.end()));
    } else if (!m_pieces.empty() && m_pieces.back().kind == Piece::Kind::plain) {
      m_pieces.back().text += line;
    } else {
      m_pieces.push_back({std::string(line)});
    }
  }
  m_line_end = windows_ends * 2 > ends ? "\r\n" : "\n";
}

std::vector<BlockFile::Span> BlockFile::spans_of(const Block& block) const {
  const auto markers = m_markers.find(block.name);
  if (markers == m_markers.end()) {
    return {};
  }
  std::map<std::string, std::vector<Cursor>> by_comment;
  for (const auto marker : markers->second) {
    by_comment[marker->comment].push_back(marker);
  }
  std::vector<Span> spans;
  for (const auto& [comment, found] : by_comment) {
    const auto openings = std::ranges::count_if(
        found, [](Cursor marker) { return marker->kind == Piece::Kind::opening; });
    const Span span{found.front(), found.back()};
    const bool is_own = comment == trim(block.comment);
    const auto is_marker = [](const Piece& piece) { return piece.kind != Piece::Kind::plain; };
    std::string fault;
    if (openings > 1 || std::ssize(found) - openings > 1) {
      fault = "a doubled marker";
    } else if (found.size() == 1) {
      fault = "a lone marker";
    } else if (span.opening->kind != Piece::Kind::opening) {
      fault = "its markers in the wrong order";
    } else if (std::any_of(std::next(span.opening), span.closing, is_marker)) {
      fault = "another block's marker inside it";
    } else if (is_own || !is_commented_out(comment, std::next(span.opening)->text)) {
      spans.insert(is_own ? spans.begin() : spans.end(), span);
    }
    if (is_own && !fault.empty()) {
      Problem problem{fmt::format("block '{}' has {}", block.name, fault),
                      "edit the file so that the block has one opening and one closing marker, or "
                      "none; it was left alone"};
      for (const auto marker : found) {
        problem.details.push_back(fmt::format("line {}: {}", marker->line, trim(marker->text)));
      }
      throw Error(problem);
    }
  }
  return spans;
}

std::optional<Block> BlockFile::find(const Block& block) const {
  const std::vector<Span> spans = spans_of(block);
  if (spans.empty()) {
    return std::nullopt;
  }
  const auto& [opening, closing] = spans.front();
  const auto inside = std::next(opening);
  return Block{block.name, inside == closing ? "" : with_line_ends(inside->text, "\n"),
               opening->comment};
}

bool BlockFile::set(const Block& block) {
  if (m_is_binary) {
    throw Error("it is not a text file", "a block needs UTF-8 or another 8-bit encoding");
  }
  const std::vector<Span> spans = spans_of(block);
  if (block.content && spans.empty()) {
    const auto before = insertion_point(block);
    if (before != m_pieces.begin() && !std::prev(before)->text.ends_with('\n')) {
      std::prev(before)->text += m_line_end;
    }
    insert(before, block, *block.content, block.for_shell ? "\n" : m_line_end);
    return true;
  }
  if (block.content) {
    const auto& [opening, closing] = spans.front();
    const auto lines_between = [](Cursor first, Cursor last) {
      std::string text;
      std::for_each(first, last, [&](const Piece& piece) { text += piece.text; });
      return text;
    };
    const auto after = std::next(closing);
    const std::string old = lines_between(opening, after);
    insert(after, block, *block.content,
           !block.for_shell && opening->text.ends_with("\r\n") ? "\r\n" : "\n");
    const std::string wanted = lines_between(std::next(closing), after);
    if (spans.size() == 1 &&
        (block.for_shell ? old == wanted : split_lines(old) == split_lines(wanted))) {
      erase({std::next(closing), std::prev(after)}, block.name);
      return false;
    }
  }
  for (const auto& span : spans) {
    erase(span, block.name);
  }
  return !spans.empty();
}

void BlockFile::erase(const Span& span, const std::string& name) {
  std::erase(m_markers[name], span.opening);
  std::erase(m_markers[name], span.closing);
  m_pieces.erase(span.opening, std::next(span.closing));
}

void BlockFile::insert(Cursor before, const Block& block, const std::string& content,
                       std::string_view end) {
  const auto add_marker = [&](Piece::Kind kind, std::string_view start, std::string_view arrows) {
    const std::string line =
        fmt::format("{}{}{} {}{}", block.comment, start, block.name, arrows, end);
    m_markers[block.name].push_back(
        m_pieces.insert(before, {line, kind, std::string(trim(block.comment))}));
  };
  add_marker(Piece::Kind::opening, k_opening, ">>>");
  if (!content.empty()) {
    m_pieces.insert(before, {with_line_ends(content, end)});
  }
  add_marker(Piece::Kind::closing, k_closing, "<<<");
}

BlockFile::Cursor BlockFile::insertion_point(const Block& block) {
  if (block.place == Block::Place::end || m_pieces.empty()) {
    return m_pieces.end();
  }
  if (block.place == Block::Place::start) {
    const auto first = m_pieces.begin();
    return first->kind == Piece::Kind::plain && first->text.starts_with("#!")
               ? std::next(isolate_line(first, 0))
               : first;
  }
  // Edits leave the file's own lines alone, so one search for each anchor is enough.
  if (!m_anchors.contains(block.anchor)) {
    m_anchors.emplace(block.anchor, find_anchor(block.anchor));
  }
  const auto line = m_anchors.at(block.anchor);
  return line == m_pieces.end() || block.place == Block::Place::before ? line : std::next(line);
}

BlockFile::Cursor BlockFile::find_anchor(const std::string& anchor) {
  if (!anchor.empty() && anchor.find('\n') < anchor.size() - 1) {
    return m_pieces.end();  // No single line holds it.
  }
  // An anchor inside another block does not count: blocks must not nest.
  bool inside = false;
  for (auto piece = m_pieces.begin(); piece != m_pieces.end(); ++piece) {
    if (piece->kind != Piece::Kind::plain) {
      inside = piece->kind == Piece::Kind::opening;
    } else if (const size_t at = inside ? std::string::npos : piece->text.find(anchor);
               at != std::string::npos) {
      return isolate_line(piece, at);
    }
  }
  return m_pieces.end();
}

BlockFile::Cursor BlockFile::isolate_line(Cursor piece, size_t offset) {
  const size_t start = offset == 0 ? 0 : piece->text.rfind('\n', offset - 1) + 1;
  const size_t end = std::min(piece->text.find('\n', offset), piece->text.size() - 1) + 1;
  if (start > 0) {
    m_pieces.insert(piece, {piece->text.substr(0, start)});
  }
  if (end < piece->text.size()) {
    m_pieces.insert(std::next(piece), {piece->text.substr(end)});
  }
  piece->text = piece->text.substr(start, end - start);
  return piece;
}

std::string BlockFile::text() const {
  std::string text = m_byte_order_mark;
  for (const auto& piece : m_pieces) {
    text += piece.text;
  }
  return text;
}

bool is_shell_file(std::string_view name) {
  // "bash.bashrc", ".bashrc" and "bashrc" all end in the same word.
  constexpr auto k_endings = std::to_array<std::string_view>(
      {"sh",     "bash",    "zsh",          "fish",       "ksh",         "csh",
       "bashrc", "profile", "bash_profile", "bash_login", "bash_logout", "bash_aliases",
       "zshrc",  "zshenv",  "zprofile",     "zlogin",     "zlogout",     "kshrc",
       "cshrc",  "tcshrc",  "envrc",        "xprofile",   "sbatch",      "environment"});
  return includes(k_endings, name.substr(name.rfind('.') + 1));
}

bool holds_marker(std::string_view text) {
  return std::ranges::any_of(split_lines(text),
                             [](const std::string& line) { return marker_in(line).has_value(); });
}

std::vector<Block> blocks_in(std::string_view text) {
  std::vector<Block> blocks;
  for (text = without_mark(text); !text.empty();) {
    if (const auto marker = marker_in(take_line(text)); marker && marker->opens) {
      blocks.push_back(
          {.name = std::string(marker->name), .comment = std::string(marker->comment)});
    }
  }
  return blocks;
}

std::string without_blocks(std::string text, const std::vector<Block>& blocks) {
  BlockFile file(text);
  for (const auto& block : blocks) {
    file.set({.name = block.name, .comment = block.comment});
  }
  text = file.text();
  if (text.ends_with('\n')) {
    text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  }
  return text;
}

}  // namespace provision

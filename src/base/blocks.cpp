#include "base/blocks.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace provision {
namespace {

constexpr std::string_view k_opening = " >>> provision: ";
constexpr std::string_view k_closing = " <<< provision: ";
constexpr std::string_view k_byte_order_mark = "\xef\xbb\xbf";

struct Span {
  size_t first;
  size_t last;
};

std::string opening_of(const Block& block) {
  return fmt::format("{}{}{} >>>", block.comment, k_opening, block.name);
}

std::string closing_of(const Block& block) {
  return fmt::format("{}{}{} <<<", block.comment, k_closing, block.name);
}

bool is_marker(std::string_view line) {
  return (contains(line, k_opening) && trim(line).ends_with(" >>>")) ||
         (contains(line, k_closing) && trim(line).ends_with(" <<<"));
}

// Each keeps its own line end.
Strings lines_with_ends(std::string_view text) {
  Strings lines = split(text, '\n');
  for (size_t i = 0; i + 1 < lines.size(); ++i) {
    lines[i] += '\n';
  }
  if (lines.back().empty()) {
    lines.pop_back();
  }
  return lines;
}

std::vector<size_t> find_lines(const Strings& lines, const std::string& marker) {
  std::vector<size_t> found;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (trim(lines[i]) == trim(marker)) {
      found.push_back(i);
    }
  }
  return found;
}

std::optional<Span> find_block(const Strings& lines, const Block& block) {
  const auto openings = find_lines(lines, opening_of(block));
  const auto closings = find_lines(lines, closing_of(block));
  if (openings.empty() && closings.empty()) {
    return std::nullopt;
  }
  std::string fault;
  if (openings.size() > 1 || closings.size() > 1) {
    fault = "a doubled marker";
  } else if (openings.empty() || closings.empty()) {
    fault = "a lone marker";
  } else if (closings[0] < openings[0]) {
    fault = "its markers in the wrong order";
  } else if (std::any_of(&lines[openings[0] + 1], &lines[closings[0]], is_marker)) {
    fault = "another block's marker inside it";
  } else {
    return Span{openings[0], closings[0]};
  }
  Problem problem{fmt::format("block '{}' has {}", block.name, fault),
                  "edit the file so that the block has one opening and one closing marker, or "
                  "none; it was left alone"};
  for (const auto& found : {openings, closings}) {
    for (const size_t i : found) {
      problem.details.push_back(fmt::format("line {}: {}", i + 1, trim(lines[i])));
    }
  }
  throw Error(problem);
}

std::string_view usual_line_end(const Strings& lines) {
  const auto crlf = std::ranges::count_if(lines, [](auto& line) { return line.ends_with("\r\n"); });
  const auto all = std::ranges::count_if(lines, [](auto& line) { return line.ends_with('\n'); });
  return crlf * 2 > all ? "\r\n" : "\n";
}

size_t insertion_point(const Strings& lines, const Block& block) {
  if (block.place == Block::Place::start) {
    return !lines.empty() && lines[0].starts_with("#!") ? 1 : 0;
  }
  // An anchor inside another block does not count: blocks must not nest.
  bool inside = false;
  for (size_t i = 0; block.place != Block::Place::end && i < lines.size(); ++i) {
    if (is_marker(lines[i])) {
      inside = contains(lines[i], k_opening);
    } else if (!inside && contains(lines[i], block.anchor)) {
      return block.place == Block::Place::before ? i : i + 1;
    }
  }
  return lines.size();
}

std::string render(const Block& block, const std::string& content, std::string_view end) {
  Strings lines{opening_of(block)};
  append(lines, split_lines(content));
  lines.push_back(closing_of(block));
  return join(lines, end).append(end);
}

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
}

}  // namespace

bool holds_marker(std::string_view text) {
  return std::ranges::any_of(split_lines(text), is_marker);
}

bool has_block(std::string_view text, const Block& block) {
  return find_block(lines_with_ends(without_mark(text)), block).has_value();
}

std::optional<std::string> content_of(std::string_view text, const Block& block) {
  const Strings lines = lines_with_ends(without_mark(text));
  const auto span = find_block(lines, block);
  if (!span) {
    return std::nullopt;
  }
  std::string content;
  for (size_t i = span->first + 1; i < span->last; ++i) {
    content += split_lines(lines[i]).front() + "\n";
  }
  return content;
}

std::vector<Block> blocks_in(std::string_view text) {
  constexpr std::string_view k_end = " >>>";
  std::vector<Block> blocks;
  for (const auto& whole_line : split_lines(without_mark(text))) {
    const std::string_view line = trim(whole_line);
    const size_t at = line.find(k_opening);
    const std::string_view rest =
        at == std::string_view::npos ? "" : line.substr(at + k_opening.size());
    if (rest.ends_with(k_end)) {
      blocks.push_back({.name = std::string(rest.substr(0, rest.size() - k_end.size())),
                        .comment = std::string(line.substr(0, at))});
    }
  }
  return blocks;
}

std::string without_blocks(std::string text, const std::vector<Block>& blocks) {
  for (const auto& block : blocks) {
    text = with_block(text, {.name = block.name, .comment = block.comment});
  }
  if (text.ends_with('\n')) {
    text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  }
  return text;
}

std::string with_block(std::string_view text, const Block& block) {
  if (contains(text, std::string_view("\0", 1))) {
    throw Error("it is not a text file", "a block needs UTF-8 or another 8-bit encoding");
  }
  const std::string_view body = without_mark(text);
  Strings lines = lines_with_ends(body);
  if (const auto span = find_block(lines, block)) {
    const std::string_view end =
        !block.for_shell && lines[span->first].ends_with("\r\n") ? "\r\n" : "\n";
    std::string old;
    for (size_t i = span->first; i <= span->last; ++i) {
      old += std::exchange(lines[i], "");
    }
    const std::string wanted = block.content ? render(block, *block.content, end) : "";
    lines[span->first] = !block.for_shell && split_lines(old) == split_lines(wanted) ? old : wanted;
  } else if (block.content) {
    const std::string_view end = usual_line_end(lines);
    const size_t at = insertion_point(lines, block);
    if (at > 0 && !lines[at - 1].ends_with('\n')) {
      lines[at - 1] += end;
    }
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(at),
                 render(block, *block.content, block.for_shell ? "\n" : end));
  }
  return std::string(text.substr(0, text.size() - body.size())) + join(lines, "");
}

}  // namespace provision

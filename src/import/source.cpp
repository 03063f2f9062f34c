#include "import/source.hpp"

#include <fmt/core.h>

#include <utility>

namespace provision::draft {
namespace {

// To pip, a comment starts with a '#' at the start of a line or after a blank.
size_t find_comment(const std::string& line) {
  const std::string padded = " " + line;
  return std::min(padded.find(" #"), padded.find("\t#"));
}

}  // namespace

void Reading::note(const Position& position, const std::string& text) {
  draft.notes.push_back(
      position.file ? fmt::format("{}:{}: {}", position.file->name, position.line, text) : text);
}

std::vector<SourceLine> lines_of(const Source& source, Strings& closing) {
  std::vector<SourceLine> lines;
  Strings comments;
  bool goes_on = false;
  int number = 0;
  for (const auto& whole : split_lines(source.file->text)) {
    ++number;
    const size_t mark = find_comment(whole);
    std::string text = replace_all(whole.substr(0, mark), "\t", " ");
    text.erase(text.find_last_not_of(' ') + 1);
    const std::string comment(trim(mark == std::string::npos ? "" : whole.substr(mark + 1)));
    const bool continues = std::exchange(goes_on, text.ends_with('\\'));
    text.resize(text.size() - (goes_on ? 1 : 0));
    if (continues) {
      lines.back().item.text += text;
      lines.back().item.comment = comment;
    } else if (!text.empty() || goes_on) {
      const size_t indent = std::min(text.find_first_not_of(' '), text.size());
      lines.push_back({{text, comment, std::exchange(comments, {})},
                       {source.file, number, static_cast<int>(indent) + 1}});
    } else if (!comment.empty()) {
      comments.push_back(comment);
    }
  }
  for (auto& line : lines) {
    line.item.text = std::string(trim(line.item.text));
  }
  append(closing, comments);
  return lines;
}

}  // namespace provision::draft

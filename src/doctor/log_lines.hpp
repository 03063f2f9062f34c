#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace provision::doctor {

// This is a line as its program printed it, or a piece of a very long one.
struct LogLine {
  std::string text;
  uint64_t number = 1;     // This is the line in the file. The lines of one JSON string share it.
  bool continues = false;  // It is a further piece of the line before.
};

// This class turns a log's bytes into lines, in bounded memory. A log may mix encodings, as when
// PowerShell appends to it, so it is filtered and not decoded. Colours, escapes and control
// characters are dropped. NULs are too, which leaves the ASCII of UTF-16.
class LogLines {
 public:
  explicit LogLines(std::function<void(LogLine)> sink) : m_sink(std::move(sink)) {}

  void feed(std::string_view bytes);
  void finish() { end_line(); }

 private:
  void take_control(char c);
  void end_line();
  void decode_pending();
  // Each takes what starts `text`, and returns its length.
  size_t take_special(std::string_view text);
  size_t take_escape(std::string_view text);
  void emit(bool line_goes_on);

  std::function<void(LogLine)> m_sink;
  std::string m_pending;  // The escapes in these bytes are not decoded yet.
  LogLine m_line;
  uint64_t m_line_feeds = 0;
  size_t m_path_separator = 0;  // In a Windows path, this many backslashes stand for one.
};

}  // namespace provision::doctor

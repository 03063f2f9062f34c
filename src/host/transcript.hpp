#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace provision::host {

// A transcript keeps what a program writes to one stream, and hands it on line by line.
class Transcript {
 public:
  static constexpr size_t k_longest_line = size_t{8} * 1024;  // A longer one comes in pieces.
  static constexpr size_t k_kept_with_lines = size_t{64} * 1024;

  // `on_line` may be empty. A line ends at LF, at CRLF, or at the lone CR of a progress bar.
  explicit Transcript(std::function<void(std::string_view)> on_line);

  void add(std::string_view data);
  // Hands on a last line that has no end, and returns what was kept.
  std::string finish();

 private:
  void add_to_line(char c);
  void shorten_line();
  void end_line();
  void keep_only_last(size_t size);

  std::function<void(std::string_view)> m_on_line;
  size_t m_limit;
  std::string m_kept;
  std::string m_line;
  bool m_ended_by_return = false;
};

}  // namespace provision::host

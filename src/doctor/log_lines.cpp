#include "doctor/log_lines.hpp"

#include <array>
#include <cctype>
#include <utility>

#include "util/encoding.hpp"
#include "util/text.hpp"

namespace provision::doctor {
namespace {

constexpr size_t k_none = std::string_view::npos;
// A longer line is cut at the next blank or quote, which splits no escape and no address.
constexpr size_t k_long_line = 1024;
constexpr size_t k_longest_piece = 4096;
constexpr char k_escape = '\x1b';
// Docker's JSON log puts this between two lines of a program.
constexpr std::string_view k_record_end = R"(","stream":")";

// UTF-8 never holds the bytes 0xfe and 0xff.
bool is_control(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return (byte < ' ' && c != k_escape) || byte >= 0xfe;
}

bool may_be_special(char c) {
  return c == '\\' || c == k_escape || c == '[' || c == '&' || c == '^' || c == '#' || c == '"' ||
         c == '\'';
}

// Returns the length of the terminal command that follows an escape character.
size_t command_length(std::string_view text) {
  if (text.starts_with('[')) {
    const size_t last = text.find_first_not_of("0123456789;:?", 1);
    return last == k_none ? text.size() : last + 1;
  }
  return text.starts_with("(B") ? 2 : 0;
}

// Returns the length of a colour command with its escape character. That character may be raw,
// spelled out by a terminal or syslog, or lost.
size_t colour_length(std::string_view text) {
  for (const std::string_view shown : {"\x1b", "^[", "#033"}) {
    if (text.starts_with(shown)) {
      return shown.size() + command_length(text.substr(shown.size()));
    }
  }
  const size_t length = command_length(text);
  const bool is_colour = length > 2 && text[length - 1] == 'm';
  return is_colour || text.starts_with("[m\x1b") || text.starts_with("[K\x1b") ? length : 0;
}

bool ends_with_drive(std::string_view text) {
  text = text.substr(text.size() - std::min<size_t>(text.size(), 3));
  const std::string_view word = text.substr(text.find_last_of(" \"'(=;[`") + 1);
  return word.size() == 2 && std::isalpha(static_cast<unsigned char>(word[0])) != 0 &&
         word[1] == ':';
}

struct Escape {
  size_t length = 0;  // The length leaves out the backslashes. It is 0 if there is no escape.
  char meaning = '\0';
};

Escape read_escape(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 10> k_simple{{{"n", '\n'},
                                                                        {"r", '\n'},
                                                                        {"t", ' '},
                                                                        {"\"", '"'},
                                                                        {"'", '\''},
                                                                        {"/", '/'},
                                                                        {"_", '_'},
                                                                        {".", '.'},
                                                                        {"-", '-'},
                                                                        {"033", k_escape}}};
  for (const auto& [written, meaning] : k_simple) {
    if (text.starts_with(written)) {
      return {written.size(), meaning};
    }
  }
  const size_t digits = text.starts_with('u') ? 4 : 2;
  if ((text.starts_with('u') || text.starts_with('x')) && text.size() > digits) {
    if (const auto code = parse_number(text.substr(1, digits), 16)) {
      const bool is_kept = *code == '\n' || *code == k_escape || (*code >= ' ' && *code <= '~');
      return {digits + 1, is_kept ? static_cast<char>(*code) : ' '};
    }
  }
  return {};
}

Escape read_entity(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 7> k_entities{{{"&quot;", '"'},
                                                                         {"&#39;", '\''},
                                                                         {"&#x27;", '\''},
                                                                         {"&lt;", '<'},
                                                                         {"&gt;", '>'},
                                                                         {"&amp;", '&'},
                                                                         {"&nbsp;", ' '}}};
  for (const auto& [written, meaning] : k_entities) {
    if (text.starts_with(written)) {
      return {written.size(), meaning};
    }
  }
  return {};
}

}  // namespace

void LogLines::feed(std::string_view bytes) {
  for (const char c : bytes) {
    if (is_control(c)) {
      take_control(c);
      continue;
    }
    m_pending += c;
    const size_t size = m_pending.size();
    if (size >= k_long_line && (c == ' ' || c == '"' || size >= k_longest_piece)) {
      decode_pending();
      if (m_line.text.size() >= k_long_line) {
        emit(true);
      }
    }
  }
}

void LogLines::take_control(char c) {
  if (c == '\n') {
    end_line();
    m_line.number = ++m_line_feeds + 1;
  } else if (c == '\r') {
    end_line();
    // Among line feeds, a carriage return only redraws a progress bar.
    m_line.number += m_line_feeds == 0 ? 1 : 0;
  } else if (c == '\t' && m_pending.size() < k_longest_piece) {
    m_pending += ' ';
  }
}

void LogLines::end_line() {
  decode_pending();
  emit(false);
  m_path_separator = 0;
}

void LogLines::decode_pending() {
  std::string_view rest = m_pending;
  rest.remove_prefix(byte_order_mark(rest).size());
  while (!rest.empty()) {
    const auto plain =
        static_cast<size_t>(std::ranges::find_if(rest, may_be_special) - rest.begin());
    m_line.text.append(rest.substr(0, plain));
    rest.remove_prefix(plain);
    if (!rest.empty()) {
      rest.remove_prefix(take_special(rest));
    }
  }
  m_pending.clear();
}

size_t LogLines::take_special(std::string_view text) {
  const char first = text.front();
  if (first == '\\') {
    return take_escape(text);
  }
  if (first == '"' || first == '\'') {
    m_path_separator = 0;
  } else if (const Escape entity = first == '&' ? read_entity(text) : Escape{}; entity.length > 0) {
    m_line.text += entity.meaning;
    return entity.length;
  } else if (const size_t length = colour_length(text); length > 0) {
    return length;
  }
  m_line.text += first;
  return 1;
}

// A string inside a string doubles its backslashes, so any run of them starts one escape.
size_t LogLines::take_escape(std::string_view text) {
  const size_t run = std::min(text.find_first_not_of('\\'), text.size());
  if (ends_with_drive(m_line.text)) {
    m_path_separator = run;
  }
  const Escape escape = read_escape(text.substr(run));
  if (escape.length == 0 || (run == m_path_separator && escape.meaning != k_escape)) {
    m_line.text += '\\';
    return run;
  }
  const size_t length = run + escape.length;
  m_path_separator = 0;
  if (escape.meaning == k_escape) {
    return length + command_length(text.substr(length));
  }
  if (escape.meaning == '\n') {
    emit(false);
  } else {
    m_line.text += escape.meaning;
  }
  return length;
}

void LogLines::emit(bool line_goes_on) {
  if (!m_line.text.empty() && !m_line.text.starts_with(k_record_end)) {
    m_sink(m_line);
  }
  m_line.text.clear();
  m_line.continues = line_goes_on;
}

}  // namespace provision::doctor

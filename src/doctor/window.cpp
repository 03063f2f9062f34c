#include "doctor/window.hpp"

#include "util/redact.hpp"
#include "util/text.hpp"

namespace provision::doctor {
namespace {

constexpr size_t k_not_found = std::string_view::npos;
constexpr size_t k_longest_prefix = 200;
constexpr size_t k_quoted_around = 100;
constexpr size_t k_longest_quote = 500;
constexpr std::string_view k_blank = " \"";
constexpr std::string_view k_cut = "...";

// Steps over a whole number, or over one character and the blanks that pad what follows it.
char take_shape(std::string_view text, size_t& at) {
  const char first = text[at++];
  const bool is_padded = first == ' ' || first == '[';
  while (at < text.size() &&
         (is_padded ? text[at] == ' ' : is_digit(first) && is_digit(text[at]))) {
    ++at;
  }
  return is_digit(first) ? '0' : first;
}

// Returns how much of `text` is like the start of `model`, numbers aside, up to the end of a word.
size_t shared_length(std::string_view text, std::string_view model) {
  text = text.substr(0, k_longest_prefix);
  size_t shared = 0;
  size_t at = text.find_first_not_of(' ');
  size_t model_at = model.find_first_not_of(' ');
  while (at < text.size() && model_at < model.size()) {
    const char shape = take_shape(text, at);
    if (shape != take_shape(model, model_at)) {
      break;
    }
    shared = is_symbol(shape) ? shared : at;
  }
  return shared;
}

size_t prefix_length(std::string_view text, std::string_view before) {
  size_t length = shared_length(text, before);
  // A paste may have left out the first line's timestamp.
  for (const std::string_view stamp : {"0-0-0T0:0:0.0Z ", "0-0-0 0:0:0.0: ", "[0.0] "}) {
    length = std::max(length, shared_length(text, stamp));
  }
  // The first line of a JSON string starts after a quote.
  for (size_t at = 0; (at = before.find('"', at)) != k_not_found;) {
    length = std::max(length, shared_length(text, before.substr(++at)));
  }
  return length;
}

// These two functions cut between words, because redact() would not recognise part of an address.
std::string lead_in(std::string_view before) {
  if (before.size() <= k_quoted_around) {
    return std::string(before);
  }
  const size_t blank = before.find_first_of(k_blank, before.size() - k_quoted_around);
  return std::string(k_cut).append(before.substr(std::min(blank, before.size())));
}

std::string lead_out(std::string_view after) {
  if (after.size() <= k_quoted_around) {
    return std::string(after);
  }
  const size_t blank = after.find_last_of(k_blank, k_quoted_around);
  return std::string(after.substr(0, blank + 1)).append(k_cut);
}

}  // namespace

void Window::add(LogLine line) {
  const size_t start = m_symbols.size();
  bool apart = m_apart || !line.continues;
  m_symbols.resize(start + line.text.size());
  unsigned char* next = m_symbols.data() + start;
  for (const char c : std::string_view(line.text)) {
    const bool is_kept = is_symbol(c);
    if (is_kept) {
      *next++ = static_cast<unsigned char>(c) | (apart ? k_apart : 0);
    }
    apart = !is_kept;
  }
  m_apart = apart;
  m_symbols.resize(static_cast<size_t>(next - m_symbols.data()));
  if (m_symbols.size() > start) {
    m_lines.push_back({std::move(line), m_symbols.size()});
  }
}

void Window::drop_lines(size_t count) {
  const size_t symbols = start_of(count);
  m_symbols.erase(m_symbols.begin(), m_symbols.begin() + static_cast<ptrdiff_t>(symbols));
  m_lines.erase(m_lines.begin(), m_lines.begin() + static_cast<ptrdiff_t>(count));
  for (auto& line : m_lines) {
    line.end -= symbols;
  }
  m_dropped += symbols;
}

size_t Window::after_prefix(size_t line) const {
  const Line& own = m_lines[line];
  if (!own.prefix) {
    const std::string_view text = own.source.text;
    const bool is_one_word = text.size() == own.end - start_of(line);
    own.prefix = 0;
    if (line > 0 && !own.source.continues && !is_one_word) {
      const size_t length = prefix_length(text, m_lines[line - 1].source.text);
      own.prefix = std::ranges::count_if(text.substr(0, length), is_symbol);
    }
  }
  return start_of(line) + *own.prefix;
}

size_t Window::column_of(size_t line, size_t at) const {
  const std::string& text = m_lines[line].source.text;
  size_t left = at - start_of(line);
  size_t column = 0;
  while (column < text.size() && (!is_symbol(text[column]) || left-- > 0)) {
    ++column;
  }
  return column;
}

std::string Window::quote(Cursor from, Cursor to) const {
  std::string text;
  for (size_t line = from.line; line <= to.line; ++line) {
    const LogLine& source = m_lines[line].source;
    const std::string_view whole = source.text;
    const bool is_first = line == from.line;
    const size_t end = line == to.line ? column_of(line, to.at) : whole.size();
    const size_t start = std::min(end, column_of(line, is_first ? from.at : after_prefix(line)));
    if (is_first) {
      text = lead_in(whole.substr(0, start));
    } else if (!source.continues) {
      text += ' ';
    }
    text.append(whole.substr(start, end - start)).append(lead_out(whole.substr(end)));
  }
  text = redact(join(split_words(text), " "));
  return printable(text.size() > k_longest_quote ? text.substr(0, k_longest_quote).append(k_cut)
                                                 : text);
}

}  // namespace provision::doctor

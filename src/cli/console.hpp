#pragma once

#include <map>
#include <memory>
#include <optional>

#include "util/error.hpp"
#include "util/event.hpp"
#include "util/path.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog names it.
}

namespace provision::cli {

enum class Tone { plain, strong, faint, good, bad, caution };

struct Line {
  std::string text;
  Tone tone = Tone::plain;
  // Where it goes on if a terminal is too narrow. Unset, a line at the margin is prose, and an
  // indented one stays whole, since it may be a diff or a command.
  std::optional<size_t> hang;
};

inline constexpr size_t k_never_folded = SIZE_MAX;

using Lines = std::vector<Line>;

// Of the terminal that standard output goes to. A file or a pipe has no limit.
size_t output_width();
// Breaks `text` between words, and indents what follows the label.
Lines wrapped(const std::string& label, std::string_view text, size_t width,
              Tone tone = Tone::plain);

// All that is printed goes through here, with secrets hidden and control characters shown as
// escapes, and also into the run's log once there is one.
class Console {
 public:
  // With `json`, standard output is kept for the one document.
  explicit Console(bool json);

  void keep_output_for_document() { m_json = true; }
  void set_loudness(bool quiet, bool verbose);

  void result(const Lines& lines);       // To standard output.
  void status(const Lines& lines);       // To standard error.
  void document(std::string_view text);  // To standard output, as it is.
  // As `result` and `status`, but --quiet keeps them to the log.
  void news(const Lines& lines);
  void aside(const Lines& lines);
  void problems(const std::vector<Problem>& problems);
  void on(const Event& event);
  EventSink events() {
    return [this](const Event& event) { on(event); };
  }
  // Standard input carries a recipe or a variable, so it tells nothing of who is there.
  void note_input_is_data() { m_input_is_data = true; }
  // Whether someone is at a terminal, even if the output goes to a pipe or a file.
  [[nodiscard]] bool is_attended() const;
  // Whether `result` prints on that terminal.
  [[nodiscard]] bool shows_results() const;
  // To that terminal.
  void show(const Lines& lines);
  // True without asking if nobody is there to answer.
  bool confirm(const std::string& question);
  // What is typed at the terminal. Unset at the end of its input.
  std::optional<std::string> ask(const std::string& question);

  // What the programs of failed steps printed: all of it, or its end if that is very long.
  [[nodiscard]] std::string step_output() const;

  // What has been said so far goes in first.
  void start_log(const Path& file);
  void log(const std::string& text);

  // The command has then failed, whatever else it did.
  void note_lost_output(const Problem& problem);
  [[nodiscard]] const std::optional<Problem>& lost_output() const { return m_lost_output; }

 private:
  void print(bool to_error, std::string_view text);
  void write(bool to_error, const Lines& lines, bool is_shown = true);
  void show_progress(const DownloadProgress& progress);
  void keep_output(const Output& output);
  [[nodiscard]] std::string margin_of(size_t step) const;
  void clear_bars();
  void draw_bars();

  bool m_json;
  bool m_quiet = false;
  bool m_verbose = false;
  bool m_input_is_data = false;
  std::optional<Problem> m_lost_output;
  bool m_live;  // Standard error is a terminal that can be redrawn.
  std::map<std::string, DownloadProgress> m_downloads;
  size_t m_bars = 0;
  std::map<size_t, std::string> m_step_output;  // Of those that have begun and not passed.
  size_t m_last_step = 0;
  Strings m_unlogged;
  std::shared_ptr<spdlog::logger> m_log;
};

}  // namespace provision::cli

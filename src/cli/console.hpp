#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "cli/progress.hpp"
#include "util/error.hpp"
#include "util/event.hpp"
#include "util/path.hpp"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog names it.
}

namespace provision::cli {

enum class Tone { plain, strong, faint, good, bad, caution };

// A detail is printed only under -v, and its summary only without. The log gets the detail.
enum class Fold { none, detail, summary };

struct Line {
  std::string text;
  Tone tone = Tone::plain;
  // `hang` is the indent of a line's continuation on a narrow terminal. If it is unset, a line at
  // the margin is wrapped, and an indented one stays whole, since it may be a diff or a command.
  std::optional<size_t> hang;
  Fold fold = Fold::none;
  bool is_reason = false;  // It says why a step is needed.
};

inline constexpr size_t k_never_folded = SIZE_MAX;

using Lines = std::vector<Line>;

// Returns the width of the terminal on standard output. A file or a pipe has no limit.
size_t output_width();
// Breaks `text` between words, and indents what follows the label.
Lines wrapped(const std::string& label, std::string_view text, size_t width,
              Tone tone = Tone::plain);

// All output goes through the Console, which hides secrets and shows control characters as escapes.
// It also writes the run's log, once there is one.
class Console {
 public:
  // With `json`, standard output is kept for the one document.
  explicit Console(bool json);
  ~Console() { clear_bars(); }
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void keep_output_for_document() { m_json = true; }
  void set_loudness(bool quiet, bool verbose);

  void result(const Lines& lines);       // It prints on standard output.
  void status(const Lines& lines);       // It prints on standard error.
  void document(std::string_view text);  // It prints on standard output, unchanged.
  // These are like `result` and `status`, but under --quiet they only go to the log.
  void news(const Lines& lines);
  void aside(const Lines& lines);
  void problems(const std::vector<Problem>& problems);
  void on(const Event& event);
  EventSink events() {
    return [this](const Event& event) { on(event); };
  }
  // Standard input carries a recipe or a variable, so it cannot tell whether a user is present.
  void note_input_is_data() { m_input_is_data = true; }
  // Returns whether someone is at a terminal, even if the output goes to a pipe or a file.
  [[nodiscard]] bool is_attended() const;
  // Returns whether `result` prints on that terminal.
  [[nodiscard]] bool shows_results() const;
  // Prints on that terminal, wherever the output goes.
  void show(const Lines& lines);
  // Returns true without asking if nobody is there to answer.
  bool confirm(const std::string& question);
  // Returns the line that is typed at the terminal, or nothing at the end of its input.
  std::optional<std::string> ask(const std::string& question);

  // Returns what the programs of failed steps printed, or only its end if it is very long.
  [[nodiscard]] std::string step_output() const;

  // The log begins with all that has been printed so far.
  void start_log(const Path& file);
  void log(const std::string& text);

  // Lost output makes the command fail, even if its work succeeded.
  void note_lost_output(const Problem& problem);
  [[nodiscard]] const std::optional<Problem>& lost_output() const { return m_lost_output; }

 private:
  void print(bool to_error, std::string_view text);
  void write(bool to_error, const Lines& lines, bool is_shown = true);
  void write_event(const Line& line) { write(true, {line}, !m_quiet); }
  [[nodiscard]] bool is_folded_away(const Line& line) const;
  void show_output(const std::string& margin, const std::string& line, bool is_shown);
  [[nodiscard]] bool has_just_shown(const Strings& lines) const;
  void show_download(const DownloadProgress& progress);
  void show_progress();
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
  Progress m_progress;
  Strings m_bars;  // These progress lines are on the screen.
  Progress::Clock::time_point m_next_draw;
  std::map<std::string, int> m_download_steps;
  std::deque<std::string> m_shown_output;  // These are the last lines of programs on the screen.
  std::map<size_t, std::string> m_step_output;  // Only steps that have not passed are kept.
  size_t m_last_step = 0;
  Strings m_unlogged;
  std::shared_ptr<spdlog::logger> m_log;
};

}  // namespace provision::cli

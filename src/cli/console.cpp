#include "cli/console.hpp"

#include <fmt/core.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <array>
#include <thread>
#include <utility>

#include "host/files.hpp"
#include "host/system.hpp"
#include "util/encoding.hpp"
#include "util/redact.hpp"
#include "util/wrap.hpp"

namespace provision::cli {
namespace {

using host::Stream;

bool is_capable(Stream stream) {
  return host::is_terminal(stream) && host::environment_variable("TERM") != "dumb";
}

std::string coloured(const std::string& text, Tone tone) {
  constexpr std::array<std::string_view, 6> k_codes{"", "1", "2", "32", "31", "33"};
  return tone == Tone::plain
             ? text
             : fmt::format("\x1b[{}m{}\x1b[0m", k_codes.at(static_cast<size_t>(tone)), text);
}

// Without a terminal, a download prints one line each time that this number grows.
int step_of(const DownloadProgress& progress) {
  constexpr uint64_t k_step = 250'000'000;
  return static_cast<int>(progress.received / k_step);
}

Lines excerpt_of(const Position& position) {
  const std::string line = position.line_text();
  const std::string number = std::to_string(position.line);
  const std::string before = printable(redact(line.substr(0, std::max(position.column, 1) - 1)));
  std::string indent;
  for (const char c : before) {
    if (!continues_character(c)) {
      indent += c == '\t' ? '\t' : ' ';
    }
  }
  return {{fmt::format("  {} | {}", number, line)},
          {fmt::format("  {} | {}^", std::string(number.size(), ' '), indent), Tone::bad}};
}

Strings folded(std::string text, std::optional<size_t> hang, size_t width) {
  const bool stays_whole = hang ? hang == k_never_folded : text.starts_with(' ');
  return stays_whole ? Strings{std::move(text)} : wrap(std::move(text), hang.value_or(0), width);
}

}  // namespace

size_t output_width() {
  return host::is_terminal(Stream::out) ? host::terminal_columns() : SIZE_MAX;
}

Lines wrapped(const std::string& label, std::string_view text, size_t width, Tone tone) {
  if (label.size() + text.size() < width) {
    return {{label + std::string(text), tone}};
  }
  Lines lines;
  for (auto& line : folded(label + join(split_words(redact(text)), " "), label.size(), width)) {
    lines.push_back({std::move(line), tone});
  }
  return lines;
}

Console::Console(bool json) : m_json(json), m_live(is_capable(Stream::err)) {}

void Console::result(const Lines& lines) {
  m_progress.end_notice();
  write(m_json, lines);
}

void Console::status(const Lines& lines) {
  m_progress.end_notice();
  write(true, lines);
}

void Console::news(const Lines& lines) {
  m_progress.end_notice();
  write(m_json, lines, !m_quiet);
}

void Console::aside(const Lines& lines) {
  m_progress.end_notice();
  write(true, lines, !m_quiet);
}

void Console::set_loudness(bool quiet, bool verbose) {
  m_quiet = quiet;
  m_verbose = verbose;
  m_live = m_live && !quiet;
}

void Console::document(std::string_view text) {
  m_progress.end_notice();
  clear_bars();
  print(false, text);
}

void Console::print(bool to_error, std::string_view text) {
  if (!host::write_output(to_error ? Stream::err : Stream::out, text)) {
    note_lost_output({fmt::format("cannot write to standard {}", to_error ? "error" : "output"),
                      "the disk may be full, or the reader may have gone"});
  }
}

void Console::note_lost_output(const Problem& problem) {
  m_lost_output = m_lost_output.value_or(problem);
}

void Console::write(bool to_error, const Lines& lines, bool is_shown) {
  const Stream stream = to_error ? Stream::err : Stream::out;
  const bool colour = is_capable(stream) && !host::environment_variable("NO_COLOR");
  const size_t width = host::is_terminal(stream) ? host::terminal_columns() : SIZE_MAX;
  std::string text;
  for (const auto& line : lines) {
    const std::string safe = printable(redact(line.text));
    for (const auto& part :
         is_shown && !is_folded_away(line) ? folded(safe, line.hang, width) : Strings{}) {
      text += (colour ? coloured(part, line.tone) : part) + "\n";
    }
    if (line.fold != Fold::summary) {
      log(safe);
    }
  }
  clear_bars();
  print(to_error, text);
  draw_bars();
}

bool Console::is_folded_away(const Line& line) const {
  return line.fold == (m_verbose ? Fold::summary : Fold::detail);
}

void Console::problems(const std::vector<Problem>& problems) {
  constexpr size_t k_hint_indent = 8;
  m_progress = {};
  for (const auto& problem : problems) {
    const Position& position = problem.position;
    Lines lines{
        {(position.file ? position.str() + ": " : "") + "error: " + problem.message, Tone::bad}};
    if (position.file) {
      append(lines, excerpt_of(position));
    }
    for (const auto& detail : has_just_shown(problem.details) ? Strings{} : problem.details) {
      lines.push_back({"    " + detail});
    }
    if (const std::string slip =
            lookalike_in(position.file ? position.line_text() : problem.message);
        !slip.empty() && problem.kind != ProblemKind::lookalike) {
      lines.push_back({"  note: this holds " + slip, Tone::caution, k_hint_indent});
    }
    if (!problem.hint.empty()) {
      lines.push_back({"  hint: " + problem.hint, Tone::plain, k_hint_indent});
    }
    status(lines);
  }
}

void Console::on(const Event& event) {
  m_progress.on(event);
  if (const auto* step = std::get_if<StepStarted>(&event)) {
    m_last_step = step->number;
    m_step_output[step->number].clear();
    m_shown_output.clear();
    write_event({fmt::format("[{}/{}] {}", step->number, step->total, step->title), Tone::strong});
  } else if (const auto* passed = std::get_if<StepPassed>(&event)) {
    m_step_output.erase(passed->number);
  } else if (const auto* notice = std::get_if<Notice>(&event)) {
    const std::string margin = margin_of(notice->step);
    write_event({margin + notice->text, Tone::faint, margin.size()});
  } else if (const auto* output = std::get_if<Output>(&event);
             output != nullptr && !trim(output->line).empty()) {
    show_output(margin_of(output->step), output->line, m_verbose || (output->is_users && !m_quiet));
    keep_output(*output);
  } else if (const auto* trace = std::get_if<Trace>(&event)) {
    for (const auto& line : split_lines(trace->text)) {
      m_verbose ? show_output("", line, true) : log(printable(redact(line)));
    }
  } else if (const auto* progress = std::get_if<DownloadProgress>(&event)) {
    show_download(*progress);
  }
  // Programs' events come in floods, but a download may stall after any of its events.
  if (Progress::Clock::now() >= m_next_draw ||
      !(std::holds_alternative<Output>(event) || std::holds_alternative<ProgramProgress>(event))) {
    show_progress();
  }
}

void Console::show_output(const std::string& margin, const std::string& line, bool is_shown) {
  constexpr size_t k_one_screen = 24;
  const std::string text = fmt::format("{:4}| {}", margin, line);
  if (!is_shown) {
    log(printable(redact(text)));
    return;
  }
  write(true, {{text, Tone::faint}});
  m_shown_output.push_back(line);
  if (m_shown_output.size() > k_one_screen) {
    m_shown_output.pop_front();
  }
}

// An error quotes its program's last lines, which need not be repeated while they are in sight.
bool Console::has_just_shown(const Strings& lines) const {
  return std::ranges::all_of(
      lines, [&](const std::string& line) { return includes(m_shown_output, line); });
}

// A line shows its step's number if the last heading would leave that in doubt.
std::string Console::margin_of(size_t step) const {
  const bool is_plain = step == 0 || (step == m_last_step && m_step_output.size() <= 1);
  return is_plain ? "  " : fmt::format("[{}] ", step);
}

void Console::keep_output(const Output& output) {
  constexpr size_t k_kept = size_t{1} << 20U;
  std::string& text = m_step_output[output.step];
  if (text.size() > 2 * k_kept) {
    text.erase(0, text.find('\n', k_kept));
  }
  text += output.line + "\n";
}

std::string Console::step_output() const {
  std::string text;
  for (const auto& entry : m_step_output) {
    text += entry.second;
  }
  return text;
}

void Console::show_download(const DownloadProgress& progress) {
  int& step_before = m_download_steps.try_emplace(progress.name, -1).first->second;
  if (progress.finished) {
    m_download_steps.erase(progress.name);
    write_event({fmt::format("  downloaded {} ({})", progress.name, format_size(progress.received)),
                 Tone::faint});
  } else if (!m_live && step_of(progress) > std::exchange(step_before, step_of(progress))) {
    write_event(
        {fmt::format("  downloading {}: {}{}", progress.name, format_size(progress.received),
                     progress.total ? " of " + format_size(*progress.total) : "")});
  }
}

void Console::show_progress() {
  constexpr std::chrono::milliseconds k_between_draws{100};
  m_next_draw = Progress::Clock::now() + k_between_draws;
  if (!m_live) {
    for (const auto& line : m_progress.take_due_lines()) {
      write_event({line, Tone::faint, k_never_folded});
    }
  } else if (m_progress.lines(host::terminal_columns()) != m_bars) {
    clear_bars();
    draw_bars();
  }
}

void Console::clear_bars() {
  if (!m_bars.empty()) {
    host::write_output(Stream::err, fmt::format("\x1b[{}A\r\x1b[J", m_bars.size()));
    m_bars.clear();
  }
}

void Console::draw_bars() {
  m_bars = m_live ? m_progress.lines(host::terminal_columns()) : Strings{};
  if (!m_bars.empty()) {
    host::write_output(Stream::err, join(m_bars, "\n") + "\n");
  }
}

bool Console::is_attended() const {
  return host::is_terminal(Stream::err) ||
         ((host::is_terminal(Stream::out) || host::is_input_a_terminal() || m_input_is_data) &&
          host::has_terminal());
}

bool Console::shows_results() const {
  return host::is_terminal(m_json ? Stream::err : Stream::out);
}

void Console::show(const Lines& lines) {
  if (host::is_terminal(Stream::err)) {
    status(lines);
    return;
  }
  // Piped output may still be on its way to this terminal, and must not bury the question.
  constexpr std::chrono::milliseconds k_head_start{100};
  std::this_thread::sleep_for(k_head_start);
  for (const auto& line : lines) {
    if (!is_folded_away(line)) {
      host::write_terminal(printable(redact(line.text)) + "\n");
    }
  }
}

bool Console::confirm(const std::string& question) {
  if (!is_attended()) {
    return true;
  }
  const std::string answer = to_lower(ask(question + " [y/N]").value_or(""));
  return answer == "y" || answer == "yes";
}

std::optional<std::string> Console::ask(const std::string& question) {
  clear_bars();
  if (host::is_terminal(Stream::err)) {
    print(true, question + " ");
  } else {
    host::write_terminal(question + " ");
  }
  const auto line = host::read_terminal_line();
  return line ? std::optional(std::string(trim(*line))) : std::nullopt;
}

void Console::start_log(const Path& file) {
  host::Files().open_for_append(file)->write("");  // spdlog would take its mode from the umask.
  try {
    m_log = std::make_shared<spdlog::logger>(
        "run", std::make_shared<spdlog::sinks::basic_file_sink_st>(host::name_for_libraries(file)));
  } catch (const spdlog::spdlog_ex& error) {
    throw Error(std::string("cannot write the log: ") + error.what(), "choose another --state-dir");
  }
  m_log->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %v", spdlog::pattern_time_type::utc);
  m_log->set_error_handler([this](const std::string& why) {
    m_log->set_level(spdlog::level::off);
    note_lost_output({"the log stops short: " + why, "make room in the state directory"});
  });
  m_log->flush_on(spdlog::level::info);
  for (const auto& text : std::exchange(m_unlogged, {})) {
    log(text);
  }
}

void Console::log(const std::string& text) {
  if (m_log) {
    m_log->log(spdlog::level::info, spdlog::string_view_t(text));
  } else {
    m_unlogged.push_back(text);
  }
}

}  // namespace provision::cli

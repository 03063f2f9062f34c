#include "verify/report.hpp"

#include <fmt/core.h>

#include <array>

namespace provision::verify {
namespace {

// In the order of Topic. The marks set these lines apart from whatever a driver prints.
constexpr auto k_marks = std::to_array<std::string_view>(
    {"[probe call] ", "[probe card] ", "[probe gpus] ", "[probe pass] ", "[probe fail] "});

std::string_view mark_of(Topic topic) {
  return k_marks.at(static_cast<size_t>(topic));
}

// The last thing said on `topic`. A driver's unfinished line may stand before the mark.
std::string last_word(const CommandResult& result, Topic topic) {
  const size_t at = result.out.rfind(mark_of(topic));
  if (at == std::string::npos) {
    return {};
  }
  const size_t start = at + mark_of(topic).size();
  return result.out.substr(start, result.out.find_first_of("\r\n", start) - start);
}

std::string describe_end(const CommandResult& result, std::chrono::seconds time_limit) {
  if (result.timed_out) {
    return fmt::format("hung: no answer within {} s", time_limit.count());
  }
  if (result.exit_code > 128 && result.exit_code < 256) {
    return fmt::format("crashed with signal {}", result.exit_code - 128);
  }
  return fmt::format("ended early with exit code {}", result.exit_code);
}

std::string describe_accident(const CommandResult& result, std::chrono::seconds time_limit) {
  std::string text = "the probe " + describe_end(result, time_limit);
  if (const std::string call = last_word(result, Topic::call); !call.empty()) {
    text += "; its last call was " + call;
  }
  if (const Strings lines = split_lines(trim(result.err)); !lines.empty()) {
    text += "; it last said: " + printable(lines.back());
  }
  return text;
}

}  // namespace

std::string report_line(Topic topic, std::string_view text) {
  return std::string(mark_of(topic)) + printable(text);
}

Finding read_report(std::string id, const CommandResult& result, std::chrono::seconds time_limit) {
  const std::string card = last_word(result, Topic::card);
  const std::string subject = card.empty() ? "" : card + ": ";
  const std::string pass = last_word(result, Topic::pass);
  const std::string fail = last_word(result, Topic::fail);
  if (result.ok() && !pass.empty() && fail.empty()) {
    return {{std::move(id), CheckStatus::pass, subject + pass},
            parse_number(last_word(result, Topic::gpu_count)).value_or(0)};
  }
  return {{std::move(id), CheckStatus::fail,
           subject + (fail.empty() ? describe_accident(result, time_limit) : fail)}};
}

}  // namespace provision::verify

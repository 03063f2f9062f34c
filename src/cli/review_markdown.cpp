#include <fmt/core.h>

#include "cli/review.hpp"

namespace provision::cli {
namespace {

// It also escapes what a site like GitHub makes a link, mention, reference, emoji or formula of.
std::string escaped(std::string_view text) {
  constexpr std::string_view k_special = "\\`*_[]<>&|~#!@:$";
  std::string result;
  for (const char each : text) {
    if (k_special.find(each) != std::string_view::npos) {
      result += '\\';
    }
    result += each;
  }
  return result;
}

std::string table_of(const Strings& heads, const std::vector<Strings>& rows) {
  std::string text =
      "| " + join(heads, " | ") + " |\n|" + join(Strings(heads.size(), "---"), "|") + "|\n";
  for (const auto& row : rows) {
    for (const auto& cell : row) {
      text += "| " + escaped(cell) + " ";
    }
    text += "|\n";
  }
  return text + "\n";
}

// The fence is longer than any run of backticks within it. A diff's marks go to the margin, where
// highlighters look for them.
std::string block_of(const Lines& lines) {
  std::string text;
  bool gives_reason = true;
  for (const auto& line : lines) {
    gives_reason = gives_reason && (line.text.starts_with("why:") || line.text.starts_with(' '));
    text += (!gives_reason && line.text.starts_with("  ") ? line.text.substr(2) : " " + line.text);
    text += "\n";
  }
  std::string fence = "```";
  while (contains(text, fence)) {
    fence += '`';
  }
  return fmt::format("{}diff\n{}{}\n\n", fence, text, fence);
}

}  // namespace

std::string markdown_of(const Review& review) {
  std::string text =
      "# " + escaped(review.heading) + "\n\n" + table_of({"Summary", ""}, review.summary);
  for (const auto& warning : review.warnings) {
    text += "> **Warning:** " + escaped(warning) + "\n\n";
  }
  std::vector<Strings> risky;
  for (const auto& step : review.steps) {
    if (!step.risks.empty()) {
      risky.push_back({std::to_string(step.number), step.title, join(step.risks, "; ")});
    }
  }
  if (!risky.empty()) {
    text += "## Read these first\n\n" + table_of({"Step", "Does", "Risk"}, risky);
  }
  if (!review.stack.empty()) {
    text += "## Stack\n\n" + table_of({"Component", "Version", "From", "Why"}, review.stack);
  }
  text += review.steps.empty() ? "" : "## Steps\n\n";
  for (const auto& step : review.steps) {
    text += fmt::format("### {}. {}\n\n", step.number, escaped(step.title));
    text += step.marks.empty() ? "" : "**" + join(step.marks, ", ") + "**\n\n";
    text += block_of(step.body);
  }
  text.pop_back();
  return text;
}

}  // namespace provision::cli

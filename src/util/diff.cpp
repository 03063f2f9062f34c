#include "util/diff.hpp"

#include <fmt/core.h>

#include <dtl/dtl.hpp>

#include "util/assignments.hpp"
#include "util/secrets.hpp"

namespace provision {
namespace {

constexpr size_t k_context = 3;

struct Row {
  char mark;
  std::string line;
};

// The last line carries patch's notice if it has no line end, so that adding one is a change.
Strings lines_of(const std::string& text) {
  Strings lines = split(text, '\n');
  if (lines.back().empty()) {
    lines.pop_back();
  } else {
    lines.back() += "\n\\ No newline at end of file";
  }
  return lines;
}

std::vector<Row> compare(const Strings& before, const Strings& after) {
  dtl::Diff<std::string> diff(before, after);
  diff.onHuge();
  diff.compose();
  std::vector<Row> rows;
  for (const auto& [line, edit] : diff.getSes().getSequence()) {
    const char change = edit.type == dtl::SES_ADD ? '+' : '-';
    rows.push_back({edit.type == dtl::SES_COMMON ? ' ' : change, line});
  }
  const bool adds_secret = std::ranges::any_of(
      rows, [](const Row& row) { return row.mark == '+' && holds_kept_secret(row.line); });
  // Within a run of changes, removals read best first.
  const auto is_common = [](const Row& row) { return row.mark == ' '; };
  for (auto run = rows.begin(); run != rows.end();) {
    const auto end = std::find_if(run, rows.end(), is_common);
    const auto added =
        std::stable_partition(run, end, [](const Row& row) { return row.mark == '-'; });
    // The line that a secret replaces often holds an older secret, which this run cannot recognise.
    std::for_each(run, adds_secret ? added : run, [](Row& row) { row.line = "***"; });
    run = std::find_if_not(end, rows.end(), is_common);
  }
  return rows;
}

std::string as_quoted(const Row& row, const DiffStyle& style) {
  const Quoting quoting = row.mark == '+' ? style.new_lines : style.old_lines;
  if (quoting == Quoting::whole) {
    return row.line;
  }
  return quoting == Quoting::none ? "***" : hide_assigned_secret(row.line);
}

bool is_near_change(const std::vector<Row>& rows, size_t at, size_t context) {
  for (size_t i = at - std::min(at, context); i <= at + context && i < rows.size(); ++i) {
    if (rows[i].mark != ' ') {
      return true;
    }
  }
  return false;
}

// dtl's own hunks misnumber empty ranges, which `patch` rejects.
std::string hunks(const std::vector<Row>& rows, const DiffStyle& style) {
  const size_t context = style.has_context && style.old_lines != Quoting::none ? k_context : 0;
  std::string text;
  size_t old_line = 0;
  size_t new_line = 0;
  const auto range = [](size_t start, size_t end) {
    return fmt::format("{},{}", end > start ? start + 1 : start, end - start);
  };
  for (size_t i = 0; i < rows.size(); ++i, ++old_line, ++new_line) {
    const size_t old_start = old_line;
    const size_t new_start = new_line;
    std::string body;
    for (; i < rows.size() && is_near_change(rows, i, context); ++i) {
      body += rows[i].mark + as_quoted(rows[i], style) + "\n";
      old_line += rows[i].mark == '+' ? 0 : 1;
      new_line += rows[i].mark == '-' ? 0 : 1;
    }
    if (!body.empty()) {
      text += fmt::format("@@ -{} +{} @@\n{}", range(old_start, old_line),
                          range(new_start, new_line), body);
    }
  }
  return text;
}

}  // namespace

std::string unified_diff(const Path& path, const std::optional<std::string>& before,
                         const std::optional<std::string>& after, const DiffStyle& style) {
  const std::string old_text = before.value_or("");
  const std::string new_text = after.value_or("");
  const std::string name = printable(path.str());
  if (old_text.find('\0') != std::string::npos || new_text.find('\0') != std::string::npos) {
    return fmt::format("Binary file {} differs\n", name);
  }
  return fmt::format("--- {}\n+++ {}\n{}", before ? name : "/dev/null", after ? name : "/dev/null",
                     hunks(compare(lines_of(old_text), lines_of(new_text)), style));
}

Strings marked_lines(const Strings& before, const Strings& after) {
  Strings lines;
  for (const auto& row : compare(before, after)) {
    lines.push_back(row.mark + row.line);
  }
  return lines;
}

}  // namespace provision

#include "cli/review.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "cli/plan_text.hpp"
#include "cli/run_text.hpp"
#include "engine/run/executor.hpp"
#include "util/embedded.hpp"
#include "util/quote.hpp"
#include "util/redact.hpp"

namespace provision::cli {
namespace {

std::string safe(std::string_view text) {
  return printable(redact(text));
}

Strings risks_of(const Step& step) {
  const auto packages = step.packages();
  const auto removed = std::ranges::count_if(packages, &PackageChange::removes);
  const auto lowered = std::ranges::count_if(packages, &PackageChange::lowers);
  Strings risks;
  for (const auto& [applies, risk] : std::initializer_list<std::pair<bool, std::string>>{
           {step.destructive, step.breaks.empty()
                                  ? "deletes with no backup"
                                  : "breaks " + count_of(step.breaks.size(), "environment")},
           {removed > 0, "removes " + count_of(removed, "package")},
           {lowered > 0, "downgrades " + count_of(lowered, "package")},
           {step.disturbs_gpus, "interrupts work on the GPUs"},
           {step.needs_reboot, "needs a reboot"},
           {!step.reversible, "cannot be undone"}}) {
    if (applies) {
      risks.push_back(risk);
    }
  }
  return risks;
}

std::vector<ReviewStep> steps_of(const Plan& plan, const Machine& machine) {
  std::vector<ReviewStep> steps;
  // A step with nothing to do has no number, so it maps to the steps that it waits for.
  std::map<std::string, std::set<size_t>> numbers;
  for (const auto& step : plan.steps) {
    std::set<size_t> follows;
    for (const auto& id : step.waits_for) {
      follows.insert(numbers[id].begin(), numbers[id].end());
    }
    if (step.changes()) {
      steps.push_back({steps.size() + 1,
                       safe(action_text(step)),
                       marks_of(step, machine),
                       risks_of(step),
                       step_text(step, machine),
                       {follows.begin(), follows.end()}});
      for (auto& line : steps.back().body) {
        line.text = safe(line.text);
      }
      follows = {steps.size()};
    }
    numbers[step.id] = follows;
  }
  return steps;
}

}  // namespace

Review review_of(const Workspace& workspace, const Plan& plan,
                 const std::optional<Sha256>& saved_as) {
  const Project& project = workspace.project();
  Review review{.heading = safe(heading_of(workspace)),
                .summary = {{"changes", changes_text(plan)}},
                .steps = steps_of(plan, project.machine)};
  append(review.summary, summary_rows(plan, project.machine));
  for (const auto& command : plan.checks) {
    review.summary.push_back({"verifies with", safe(command_line(command))});
  }
  if (saved_as) {
    review.summary.push_back({"saved plan", "sha256 " + saved_as->hex()});
  }
  for (const auto& choice : project.stack.choices) {
    review.stack.push_back(
        {choice.component, safe(choice.version), safe(choice.from), safe(choice.why())});
  }
  for (const Strings* texts : {&plan.warnings, &plan.advisories}) {
    for (const auto& warning : *texts) {
      review.warnings.push_back(safe(warning));
    }
  }
  for (const auto& process : plan.gpu_processes.value_or(std::vector<host::GpuProcess>{})) {
    review.warnings.push_back("on the GPUs now: " + safe(provision::describe(process)));
  }
  return review;
}

std::string escape_markup(std::string_view text) {
  const std::string plain = replace_all(replace_all(text, "&", "&amp;"), "\"", "&quot;");
  return replace_all(replace_all(plain, "<", "&lt;"), ">", "&gt;");
}

namespace {

std::string html_table_of(const std::vector<Strings>& rows) {
  std::string html = "<table>\n";
  for (const auto& row : rows) {
    html += "<tr>";
    for (const auto& cell : row) {
      html += "<td>" + escape_markup(cell) + "</td>";
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

const char* class_of(const ReviewStep& step) {
  return step.risks.empty() ? "plain" : "risky";
}

std::string risks_of(const Review& review) {
  std::string items;
  for (const auto& step : review.steps) {
    if (!step.risks.empty()) {
      items += fmt::format(
          "<tr><td>{0}</td><td><a href=\"#step{0}\">{1}</a></td><td class=\"bad\">{2}</td></tr>\n",
          step.number, escape_markup(step.title), join(step.risks, "; "));
    }
  }
  return items.empty() ? "" : "<h2>Read these first</h2>\n<table>\n" + items + "</table>\n";
}

// The steps run from top to bottom. An arc joins each to one that it waits for.
std::string picture_of(const Review& review) {
  constexpr size_t k_row = 24;
  constexpr size_t k_widest_arc = 150;
  constexpr size_t k_most_characters = 110;
  const auto y_of = [](size_t number) { return number * k_row - k_row / 2; };
  const auto bulge_of = [&](size_t rows) { return std::min(k_widest_arc, 10 + rows * 9); };
  size_t x = 8;
  for (const auto& step : review.steps) {
    x = step.follows.empty() ? x : std::max(x, bulge_of(step.number - step.follows.front()));
  }
  std::string arcs;
  std::string nodes;
  for (const auto& step : review.steps) {
    const size_t y = y_of(step.number);
    for (const size_t earlier : step.follows) {
      arcs += fmt::format("<path d=\"M{0} {1}C{2} {1} {2} {3} {0} {3}\"/>\n", x, y_of(earlier),
                          x - bulge_of(step.number - earlier), y);
    }
    const size_t end = step.title.find(' ', k_most_characters);
    nodes += fmt::format(
        "<a href=\"#step{0}\" class=\"{1}\"><circle cx=\"{2}\" cy=\"{3}\" r=\"5\"/>"
        "<text x=\"{4}\" y=\"{5}\">{0}. {6}{7}</text></a>\n",
        step.number, class_of(step), x, y, x + 14, y + 4, escape_markup(step.title.substr(0, end)),
        end == std::string::npos ? "" : " ...");
  }
  return fmt::format(
      "<h2>Order</h2>\n<p class=\"faint\">Steps run from top to bottom. An arc joins a step to one "
      "that it waits for.</p>\n<svg role=\"img\" aria-label=\"The order of the steps\" "
      "width=\"100%\" height=\"{}\">\n{}{}</svg>\n",
      review.steps.size() * k_row, arcs, nodes);
}

std::string details_of(const ReviewStep& step) {
  constexpr std::array k_tones{"plain", "strong", "faint", "good", "bad", "caution"};
  std::string html =
      fmt::format(R"(<details id="step{0}" class="{1}"{2}><summary>{0}. {3})", step.number,
                  class_of(step), step.risks.empty() ? "" : " open", escape_markup(step.title));
  for (const auto& mark : step.marks) {
    html += "<span class=\"mark\">" + mark + "</span>";
  }
  html += "</summary><pre>";
  for (const auto& line : step.body) {
    html += fmt::format("<span class=\"{}\">{}</span>\n",
                        k_tones.at(static_cast<size_t>(line.tone)), escape_markup(line.text));
  }
  return html + "</pre></details>\n";
}

}  // namespace

std::string html_of(const Review& review) {
  std::string html =
      fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
)",
                  escape_markup(review.heading), find_embedded("src/cli/review.css").value_or(""));
  html += html_table_of(review.summary);
  for (const auto& warning : review.warnings) {
    html += "<p class=\"warning\">" + escape_markup(warning) + "</p>\n";
  }
  html += risks_of(review);
  html += review.stack.empty() ? "" : "<h2>Stack</h2>\n" + html_table_of(review.stack);
  html += review.steps.empty() ? "" : picture_of(review) + "<h2>Steps</h2>\n";
  for (const auto& step : review.steps) {
    html += details_of(step);
  }
  return html + "</body>\n</html>\n";
}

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
  for (const auto& line : lines) {
    text +=
        (!line.is_reason && line.text.starts_with("  ") ? line.text.substr(2) : " " + line.text);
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

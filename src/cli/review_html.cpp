#include <fmt/core.h>

#include <array>

#include "cli/review.hpp"
#include "util/embedded.hpp"

namespace provision::cli {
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

}  // namespace provision::cli

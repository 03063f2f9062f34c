#include "cli/compatibility.hpp"

#include <fmt/core.h>

#include "catalog/tables.hpp"
#include "stack/releases.hpp"

namespace provision::cli {
namespace {

struct Column {
  std::string title;
  std::string key;
};

// Turns ">= 3.7, <= 3.10" into "3.7 to 3.10".
std::string in_words(const std::string& range) {
  const Strings words = split_words(replace_all(range, ",", " "));
  if (words.size() == 4 && words[0] == ">=" && words[2] == "<=") {
    return words[1] + " to " + words[3];
  }
  return words.size() == 2 && words[0] == ">=" ? words[1] + " or later" : range;
}

// A range with exclusions is shown as a list of the known Pythons in it, which is shorter.
std::string pythons_in(const std::string& range, const stack::Catalog& catalog) {
  if (!contains(range, "!=")) {
    return in_words(range);
  }
  Strings series;
  for (const auto& row : catalog.rows("python")) {
    if (stack::is_in_range(row["version"].text, range)) {
      series.push_back(row["version"].text);
    }
  }
  return join(series, ", ");
}

Sheet sheet_of(const std::string& title, const std::string& table,
               const std::vector<Column>& columns, const stack::Catalog& catalog) {
  Sheet sheet{title};
  std::ranges::transform(columns, std::back_inserter(sheet.columns), &Column::title);
  sheet.columns.emplace_back("Source");
  for (const auto& release : stack::releases_in(catalog.rows(table))) {
    const Value& row = *release.row;
    Strings cells;
    for (const auto& column : columns) {
      const std::string text = join(row[column.key].texts(), ", ");
      cells.push_back(column.key == "python" ? pythons_in(text, catalog) : in_words(text));
    }
    const std::string source =
        row["source"].text + (stack::is_unconfirmed(row) ? " (unconfirmed)" : "");
    add_once(sheet.sources, source);
    cells.push_back(
        std::to_string(std::ranges::find(sheet.sources, source) - sheet.sources.begin() + 1));
    sheet.rows.push_back(cells);
  }
  return sheet;
}

std::vector<Column> columns_of(const stack::Framework& framework) {
  std::vector<Column> columns{{"Release", "version"}, {"Python", "python"}};
  switch (framework.packaging) {
    case stack::Packaging::toolkit:
      append(columns, {{"Tested CUDA", "cuda"}, {"cuDNN", "cudnn"}, {"TensorRT", "tensorrt"}});
      break;
    case stack::Packaging::indexes:
      columns.push_back({"CUDA builds", "builds"});
      break;
    case stack::Packaging::plugin:
      append(columns, {{"Least CUDA of each build", "builds"},
                       {"Least cuDNN", "cudnn"},
                       {"Compute capability", "gpus"}});
      break;
    case stack::Packaging::wheels:
      append(columns, {{"CUDA", "cuda"}, {"Driver", "driver"}, {"Compute capability", "gpus"}});
      break;
  }
  for (const auto& pair : framework.pairs) {
    columns.push_back({pair, pair});
  }
  if (!framework.extends.empty()) {
    columns.push_back({framework.extends, framework.extends});
  }
  return columns;
}

}  // namespace

std::vector<Sheet> compatibility_sheets(const stack::Catalog& catalog) {
  std::vector<Sheet> sheets;
  for (const auto& framework : catalog.frameworks()) {
    sheets.push_back(sheet_of(framework.title, framework.name, columns_of(framework), catalog));
  }
  const std::vector<Sheet> others{
      sheet_of("CUDA", "cuda",
               {{"Toolkit", "version"},
                {"Its Linux driver", "driver"},
                {"Also runs on", "floor"},
                {"Oldest card", "oldest_gpu"},
                {"Newest card", "newest_gpu"}},
               catalog),
      sheet_of("cuDNN", "cudnn",
               {{"Release", "version"}, {"CUDA", "cuda"}, {"Compute capability", "gpus"}}, catalog),
      sheet_of("Cards", "architectures",
               {{"Compute capability", "version"},
                {"Architecture", "name"},
                {"First driver", "first_driver"},
                {"Last driver", "last_driver"},
                {"Kernel module", "module"}},
               catalog),
  };
  append(sheets, others);
  return sheets;
}

std::string markdown_of(const std::vector<Sheet>& sheets) {
  std::string text =
      "# Compatibility\n\n"
      "`provision versions --format markdown` writes this page from the catalog. To ask about one "
      "release\n"
      "or card, run `provision versions --tensorflow 2.10` or `provision versions --gpu \"GTX 1080 "
      "Ti\"`.\n";
  const auto line_of = [](const Strings& cells) { return "| " + join(cells, " | ") + " |\n"; };
  for (const auto& sheet : sheets) {
    text += fmt::format("\n## {}\n\n{}{}", sheet.title, line_of(sheet.columns),
                        line_of(Strings(sheet.columns.size(), "---")));
    for (const auto& row : sheet.rows) {
      text += line_of(row);
    }
    text += "\n";
    for (size_t i = 0; i < sheet.sources.size(); ++i) {
      text += fmt::format("{}. {}\n", i + 1, sheet.sources[i]);
    }
  }
  return text;
}

}  // namespace provision::cli

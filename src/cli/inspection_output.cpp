#include "cli/inspection_output.hpp"

#include <fmt/core.h>

#include "cli/documents.hpp"
#include "inspect/process.hpp"
#include "inspect/rules.hpp"

namespace provision::cli {

namespace {

using inspect::Verdict;

constexpr size_t k_terminal_width = 80;

size_t inspection_width() {
  constexpr size_t k_widest_text = 100;
  return std::min(k_widest_text, output_width());
}

Tone tone_for(Verdict verdict) {
  if (verdict == Verdict::cannot) {
    return Tone::bad;
  }
  return verdict >= Verdict::partly ? Tone::caution : Tone::plain;
}

std::string cards_text(const inspect::Report& report) {
  Strings names;
  for (const auto& card : report.cards) {
    const std::string capability = inspect::capability_text(card.capability);
    names.push_back(card.name == capability ? "compute capability " + capability
                                            : fmt::format("{} ({})", card.name, capability));
  }
  return report.has_usual_cards ? "the usual cards" : join(names, ", ");
}

bool uses_gpu(const inspect::Report& report) {
  return std::ranges::any_of(report.packages, &inspect::PackageReport::uses_gpu);
}

// Seven cards fit a terminal only with short words.
std::string cell_of(Verdict verdict, bool is_short) {
  if (is_short && (verdict == Verdict::compiles || verdict == Verdict::unknown)) {
    return verdict == Verdict::compiles ? "PTX" : "?";
  }
  return std::string(name_of(verdict));
}

std::string label_of(const inspect::PackageReport& package, size_t room) {
  std::string label(trim(package.name + " " + package.version));
  if (label.size() <= room) {
    return label;
  }
  return package.name.size() <= room ? package.name : package.name.substr(0, room - 3) + "...";
}

std::string row_text(const std::string& label, size_t width, const Strings& cells,
                     const std::vector<size_t>& widths) {
  std::string text = fmt::format("  {:{}} ", label, width);
  for (size_t i = 0; i < cells.size(); ++i) {
    text += fmt::format(" {:{}}", cells[i], widths[i]);
  }
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

Lines verdict_table(const inspect::Report& report,
                    const std::vector<inspect::PackageReport>& shown) {
  constexpr size_t k_least_room = 20;
  const bool has_cards = !report.cards.empty() && uses_gpu(report);
  const bool is_short = has_cards && report.cards.size() > 4;
  Strings heads;
  std::vector<size_t> widths;
  size_t taken = 3;
  for (const auto& card : has_cards ? report.cards : std::vector<inspect::Card>{{"verdict"}}) {
    heads.push_back(is_short ? replace_all(card.name, "RTX ", "") : card.name);
    widths.push_back(std::max(heads.back().size(),
                              name_of(is_short ? Verdict::cannot : Verdict::compiles).size()));
    taken += widths.back() + 1;
  }
  const size_t room = std::max(k_terminal_width - std::min(taken, k_terminal_width), k_least_room);
  size_t width = std::string_view("package").size();
  for (const auto& package : shown) {
    width = std::max(width, label_of(package, room).size());
  }
  Lines lines{{row_text("package", width, heads, widths), Tone::faint, k_never_folded}};
  bool needs_key = false;
  for (const auto& package : shown) {
    Strings cells;
    for (const Verdict each : has_cards ? package.by_card : std::vector{package.verdict}) {
      cells.push_back(cell_of(each, is_short));
      needs_key = needs_key || cells.back() != name_of(each);
    }
    lines.push_back({row_text(label_of(package, room), width, cells, widths),
                     tone_for(package.verdict), k_never_folded});
  }
  if (needs_key) {
    lines.push_back(
        {"  PTX: the driver compiles it first.  ?: the files do not tell.", Tone::faint});
  }
  return lines;
}

Lines packages_text(const inspect::Report& report, bool is_verbose) {
  std::vector<inspect::PackageReport> shown;
  std::ranges::copy_if(report.packages, std::back_inserter(shown), [&](const auto& package) {
    return is_verbose || package.uses_gpu || package.verdict != Verdict::runs ||
           report.packages.size() == 1;
  });
  Lines lines = shown.empty() ? Lines{} : verdict_table(report, shown);
  if (const size_t others = report.packages.size() - shown.size(); others > 0) {
    lines.push_back({fmt::format("  {} with no GPU code {}.",
                                 count_of(others, shown.empty() ? "package" : "other package"),
                                 others == 1 ? "loads" : "load"),
                     Tone::faint});
  }
  return lines;
}

std::string short_path(const Path& file, const Path& target) {
  const std::string& text = file.str();
  constexpr std::string_view k_site = "-packages/";
  if (const size_t at = text.rfind(k_site); at != std::string::npos) {
    return text.substr(at + k_site.size());
  }
  return file != target && file.is_within(target) ? text.substr(target.str().size() + 1) : text;
}

Lines finding_text(const inspect::Finding& finding, const Inspection& inspection) {
  const bool is_on_all =
      finding.cards.empty() || finding.cards.size() == inspection.report.cards.size();
  Lines lines{{}};
  append(lines,
         wrapped(std::string(name_of(finding.verdict)) + ": ",
                 fmt::format("{}{} ({})", finding.package,
                             is_on_all ? "" : " on " + join(finding.cards, ", "), finding.id),
                 inspection_width(), tone_for(finding.verdict)));
  lines.push_back({"  file:  " + short_path(finding.file, inspection.target), Tone::faint});
  append(lines, wrapped("  cause: ", finding.cause, inspection_width()));
  append(lines,
         finding.fix.empty() ? Lines{} : wrapped("  fix:   ", finding.fix, inspection_width()));
  return lines;
}

// What stops a package comes first. The rest is shown only while it fits a screen.
Lines findings_lines(const Inspection& inspection, bool is_verbose) {
  constexpr size_t k_most_of_the_rest = 3;
  const inspect::Report& report = inspection.report;
  const auto stops = [&](const inspect::Finding& finding) {
    return finding.verdict == Verdict::cannot &&
           std::ranges::find(report.packages, finding.package, &inspect::PackageReport::name)
                   ->verdict == Verdict::cannot;
  };
  const bool has_few = !report.has_usual_cards && report.findings.size() <= k_most_of_the_rest &&
                       std::ranges::none_of(report.findings, stops);
  Lines lines;
  size_t left_out = 0;
  std::set<std::string> ids;
  std::set<std::string> packages;
  for (const auto& finding : report.findings) {
    // NVIDIA's own libraries mostly repeat what has been said of the framework that brought them.
    const bool is_repeat = !ids.insert(finding.id).second && finding.package.starts_with("nvidia-");
    const bool is_first = packages.insert(finding.package).second;
    const bool is_grave =
        stops(finding) ||
        (is_first && (finding.verdict == Verdict::cannot ||
                      (finding.verdict == Verdict::unknown && !finding.is_about_gpu)));
    if (is_verbose || has_few || (is_grave && !is_repeat)) {
      append(lines, finding_text(finding, inspection));
    } else {
      ++left_out;
    }
  }
  Strings notes = report.notes;
  for (const auto& package : report.packages) {
    if (!package.takes.empty()) {
      notes.push_back(fmt::format("It takes these from elsewhere: {}.", join(package.takes, ", ")));
    }
  }
  if (left_out > 0) {
    notes.push_back(fmt::format("-v shows {}.",
                                count_of(left_out, lines.empty() ? "finding" : "more finding")));
  }
  lines.resize(lines.size() + (notes.empty() ? 0 : 1));
  for (const auto& note : notes) {
    append(lines, wrapped("note: ", note, inspection_width()));
  }
  return lines;
}

std::string conclusion_of(const inspect::Report& report) {
  std::map<Verdict, Strings> names;
  std::string least;
  for (const auto& package : report.packages) {
    names[package.verdict].push_back(package.name);
    least = least.empty() || inspect::is_below(least, package.least_driver) ? package.least_driver
                                                                            : least;
  }
  if (report.packages.empty()) {
    return "No package's binaries were found.";
  }
  if (report.verdict == Verdict::cannot) {
    return fmt::format("{} cannot run.", join(names[Verdict::cannot], ", "));
  }
  Strings sentences;
  if (report.has_usual_cards && uses_gpu(report)) {
    sentences.emplace_back("No fault holds on every card. Name yours with --gpu.");
  } else if (names.contains(Verdict::partly)) {
    sentences.push_back(fmt::format("Parts of {} would fail.", join(names[Verdict::partly], ", ")));
  }
  if (names.contains(Verdict::unknown)) {
    sentences.push_back(
        fmt::format("The files do not tell of {}.", join(names[Verdict::unknown], ", ")));
  }
  std::string text =
      sentences.empty() ? "Nothing was found that would fail." : join(sentences, " ");
  if (report.driver.empty() && !least.empty()) {
    text += fmt::format(" The driver must be {} or later; --driver judges one.", least);
  }
  return text;
}

Json package_json(const inspect::PackageReport& package, const Inspection& inspection) {
  Strings architectures;
  for (const auto& each : package.architectures) {
    add_once(architectures, each.str());
  }
  Json cards = Json::object();
  for (size_t i = 0; i < package.by_card.size(); ++i) {
    cards[inspection.report.cards[i].name] = name_of(package.by_card[i]);
  }
  return {{"name", package.name},
          {"version", package.version},
          {"verdict", name_of(package.verdict)},
          {"architectures", architectures},
          {"cards", cards},
          {"least_driver", package.least_driver.empty() ? Json() : Json(package.least_driver)},
          {"takes", package.takes},
          {"target", inspection.target.str()}};
}

}  // namespace

Verdict worst_of(const std::vector<Inspection>& inspections) {
  Verdict worst = Verdict::runs;
  for (const auto& each : inspections) {
    worst = std::max(worst, each.report.verdict);
  }
  return worst;
}

Lines inspection_text(const Inspection& inspection, bool is_verbose) {
  const inspect::Report& report = inspection.report;
  std::string heading = inspection.target.str();
  if (!report.cards.empty() && (uses_gpu(report) || !report.has_usual_cards)) {
    heading += fmt::format(" on {}{}", cards_text(report),
                           report.driver.empty() ? "" : ", driver " + report.driver);
  }
  Lines lines = wrapped("", heading, inspection_width(), Tone::strong);
  if (!report.packages.empty()) {
    lines.emplace_back();
    append(lines, packages_text(report, is_verbose));
  }
  append(lines, findings_lines(inspection, is_verbose));
  lines.emplace_back();
  append(lines, wrapped("", conclusion_of(report), inspection_width(),
                        report.verdict == Verdict::cannot ? Tone::bad : Tone::strong));
  return lines;
}

std::string inspection_document(const std::vector<Inspection>& inspections) {
  const inspect::Report& first = inspections.front().report;
  Json json{{"verdict", name_of(worst_of(inspections))},
            {"driver", first.driver.empty() ? Json() : Json(first.driver)},
            {"packages", Json::array()},
            {"findings", Json::array()},
            {"notes", Json::array()}};
  for (const auto& inspection : inspections) {
    for (const auto& package : inspection.report.packages) {
      json["packages"].push_back(package_json(package, inspection));
    }
    for (const auto& finding : inspection.report.findings) {
      json["findings"].push_back({{"id", finding.id},
                                  {"package", finding.package},
                                  {"file", finding.file.str()},
                                  {"cause", finding.cause},
                                  {"fix", finding.fix},
                                  {"verdict", name_of(finding.verdict)},
                                  {"cards", finding.cards}});
    }
    for (const auto& note : inspection.report.notes) {
      json["notes"].push_back(note);
    }
  }
  return finish(json);
}

}  // namespace provision::cli

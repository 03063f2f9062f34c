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

// Seven cards fit a terminal only with short words.
std::string cell_of(Verdict verdict, bool is_short) {
  if (is_short && (verdict == Verdict::compiles || verdict == Verdict::unknown)) {
    return verdict == Verdict::compiles ? "PTX" : "?";
  }
  return std::string(name_of(verdict));
}

Lines verdict_table(const inspect::Report& report, bool is_verbose) {
  const bool is_short = report.cards.size() > 4;
  Strings heads{"package"};
  size_t cells = 0;
  for (const auto& card : report.cards) {
    heads.push_back(is_short ? replace_all(card.name, "RTX ", "") : card.name);
    cells += std::max<size_t>(heads.back().size(), is_short ? 6 : 9) + 1;
  }
  const size_t room =
      std::max<size_t>(k_terminal_width - std::min(cells + 3, k_terminal_width), 20);
  std::vector<std::pair<Strings, Verdict>> rows{{heads, Verdict::runs}};
  size_t width = heads.front().size();
  for (const auto& package : report.packages) {
    if (!is_verbose && !package.uses_gpu && package.verdict == Verdict::runs &&
        report.packages.size() > 1) {
      continue;
    }
    std::string label(trim(package.name + " " + package.version));
    label = label.size() <= room ? label : package.name;
    Strings row{label.size() <= room ? label : label.substr(0, room - 3) + "..."};
    width = std::max(width, row.front().size());
    for (const Verdict each :
         package.by_card.empty() ? std::vector{package.verdict} : package.by_card) {
      row.push_back(cell_of(each, is_short));
    }
    rows.emplace_back(row, package.verdict);
  }
  Lines lines;
  for (const auto& [row, verdict] : rows) {
    std::string text = fmt::format("  {:{}} ", row.front(), width);
    for (size_t i = 1; i < row.size(); ++i) {
      text +=
          fmt::format(" {:{}}", row[i],
                      std::max<size_t>(i < heads.size() ? heads[i].size() : 0, is_short ? 6 : 9));
    }
    lines.push_back({text.substr(0, text.find_last_not_of(' ') + 1),
                     lines.empty() ? Tone::faint : tone_for(verdict), k_never_folded});
  }
  const auto shows = [&](const char* word) {
    return std::ranges::any_of(rows, [&](const auto& row) { return includes(row.first, word); });
  };
  if (shows("PTX") || shows("?")) {
    lines.push_back(
        {"  PTX: the driver compiles it first.  ?: the files do not tell.", Tone::faint});
  }
  if (const size_t others = report.packages.size() + 1 - rows.size(); others > 0) {
    lines.resize(rows.size() == 1 ? 0 : lines.size());
    lines.push_back({fmt::format("  {} with no GPU code {}.",
                                 count_of(others, rows.size() == 1 ? "package" : "other package"),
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
  const bool shows_all = is_verbose || (report.findings.size() <= k_most_of_the_rest &&
                                        std::ranges::none_of(report.findings, stops));
  Lines lines;
  size_t left_out = 0;
  std::set<std::string> shown;
  for (const auto& finding : report.findings) {
    // NVIDIA's own libraries mostly repeat what has been said of the framework that brought them.
    const bool is_repeat =
        !shown.insert(finding.id).second && finding.package.starts_with("nvidia-");
    if (shows_all || (stops(finding) && !is_repeat)) {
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
    return "It holds no binaries.";
  }
  if (report.verdict == Verdict::cannot) {
    return fmt::format("{} cannot run.", join(names[Verdict::cannot], ", "));
  }
  std::string text = report.has_usual_cards ? "No fault holds on every card. Name yours with --gpu."
                                            : "Nothing was found that would fail.";
  if (!report.has_usual_cards && names.contains(Verdict::unknown)) {
    text += fmt::format(" The files of {} do not tell.", join(names[Verdict::unknown], ", "));
  }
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
  if (!report.cards.empty()) {
    heading += fmt::format(" on {}{}", cards_text(report),
                           report.driver.empty() ? "" : ", driver " + report.driver);
  }
  Lines lines = wrapped("", heading, inspection_width(), Tone::strong);
  if (!report.packages.empty()) {
    lines.emplace_back();
    append(lines, verdict_table(report, is_verbose));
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

#include "cli/plan_text.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/folding.hpp"
#include "engine/run/executor.hpp"
#include "util/quote.hpp"

namespace provision::cli {
namespace {

constexpr std::string_view k_indent = "   ";

std::string describe(const Attributes& attributes) {
  Strings parts;
  if (attributes.mode) {
    parts.push_back("mode " + attributes.mode->str());
  }
  if (attributes.owner) {
    parts.push_back("owner " + *attributes.owner);
  }
  if (attributes.group) {
    parts.push_back("group " + *attributes.group);
  }
  return parts.empty() ? "" : " (" + join(parts, ", ") + ")";
}

// The text is empty for operations that are shown as commands.
struct OperationText {
  const Machine& machine;

  std::string operator()(const WriteFile& write) const {
    return "write " + machine.shown(write.path) + describe(write.attributes);
  }
  std::string operator()(const MakeFolder& folder) const {
    return "make the folder " + machine.shown(folder.path) + describe(folder.attributes);
  }
  std::string operator()(const MakeLink& link) const {
    return "link " + machine.shown(link.path) + " -> " + link.target;
  }
  std::string operator()(const SetAttributes& change) const {
    return "set " + machine.shown(change.path) + describe(change.attributes);
  }
  std::string operator()(const RemovePath& removal) const {
    return "remove " + machine.shown(removal.path);
  }
  std::string operator()(const Unpack& unpack) const {
    const ArchiveLayout& layout = unpack.layout;
    return fmt::format("unpack {}{} into {}{}",
                       layout.include.empty() ? "all" : join(layout.include, ", "),
                       layout.exclude.empty() ? "" : " but " + join(layout.exclude, ", "),
                       machine.shown(layout.destination),
                       describe({layout.mode, unpack.attributes.owner, unpack.attributes.group}));
  }
  std::string operator()(const RunCommand& run) const {
    Strings parts;
    if (run.command.directory) {
      parts.push_back("in " + machine.shown(*run.command.directory));
    }
    for (const auto& [name, value] : run.command.environment) {
      parts.push_back("with " + name + "=" + quote_sh(value));
    }
    return parts.empty() ? "" : "run " + join(parts, ", ");
  }
  std::string operator()(const EditVariable& edit) const {
    return edit.after ? fmt::format("write {} ({})", edit.title(), edit.after->type())
                      : "delete " + edit.title();
  }
  std::string operator()(const RecordArchive& record) const { return "write " + record.path.str(); }
  std::string operator()(const ChangePackages& /*packages*/) const { return ""; }
  std::string operator()(const CustomOperation& /*custom*/) const { return ""; }
  std::string operator()(const Reboot& /*reboot*/) const { return ""; }
};

Lines diff_text(const std::string& diff) {
  Lines lines;
  for (const auto& line : split_lines(diff)) {
    Tone tone = line.starts_with('+') ? Tone::good : Tone::plain;
    tone = line.starts_with('-') ? Tone::bad : tone;
    lines.push_back({"  " + line, lines.size() < 2 || line.starts_with("@@") ? Tone::faint : tone});
  }
  return lines;
}

Lines entries_text(const EditVariable& edit) {
  Lines lines;
  for (const auto& entry : edit.marked_entries()) {
    const Tone tone = entry.starts_with('+') ? Tone::good : Tone::plain;
    lines.push_back(
        {fmt::format("  {} {}", entry.front(), entry.size() > 1 ? entry.substr(1) : "(empty)"),
         entry.starts_with('-') ? Tone::bad : tone});
  }
  return lines;
}

// A write is followed by its diff. A folder gets no line if the next one is made inside it.
Lines operations_text(const Step& step, const Machine& machine) {
  constexpr size_t k_most_of_archive = 20;
  Lines lines;
  for (auto each = step.operations.begin(); each != step.operations.end(); ++each) {
    if (const auto left = static_cast<size_t>(step.operations.end() - each);
        step.kind == "archive" && lines.size() == k_most_of_archive && left > 1 &&
        !std::holds_alternative<Unpack>(step.operations.back())) {
      lines.push_back({fmt::format("and {} more, which --json lists", left)});
      break;
    }
    const auto* folder = std::get_if<MakeFolder>(&*each);
    const auto* next =
        each + 1 == step.operations.end() ? nullptr : std::get_if<MakeFolder>(&*(each + 1));
    const bool implied =
        folder != nullptr && next != nullptr && next->path.parent() == folder->path;
    if (std::string text = std::visit(OperationText{machine}, *each); !text.empty() && !implied) {
      lines.push_back({std::move(text)});
    }
    if (const auto* edit = std::get_if<EditVariable>(&*each)) {
      append(lines, entries_text(*edit));
    }
    for (const auto& diff : step.diffs) {
      if (diff.path == path_of(*each)) {
        append(lines, diff_text(diff.text));
      }
    }
  }
  return lines;
}

std::string steps_that(const Plan& plan, bool Step::*mark) {
  Strings numbers;
  size_t number = 0;
  for (const auto& step : plan.steps) {
    number += step.changes() ? 1 : 0;
    if (step.*mark) {
      numbers.push_back(std::to_string(number));
    }
  }
  if (numbers.empty()) {
    return "not needed";
  }
  return (numbers.size() == 1 ? "needed for step " : "needed for steps ") + join(numbers, ", ");
}

Lines downloads_text(const Step& step) {
  Lines lines;
  for (const auto& download : step.downloads) {
    lines.push_back({fmt::format("fetch {}{}", download.url,
                                 download.size ? " (" + format_size(*download.size) + ")" : "")});
    lines.push_back({"  sha256 " + download.sha256.hex(), Tone::faint});
  }
  if (const Installer* installer = step.installer();
      installer != nullptr && !installer->signer.empty()) {
    if (!installer->sha256) {
      lines.push_back({fmt::format(
          "fetch {}{}", installer->url,
          step.download_bytes > 0 ? " (" + format_size(step.download_bytes) + ")" : "")});
    }
    lines.push_back({"  signed by " + installer->signer, Tone::faint});
  }
  return lines;
}

Line labelled(const std::string& label, const std::string& text, Tone tone = Tone::plain) {
  return {label + text, tone, label.size()};
}

Lines under_heading(Lines lines, Fold fold) {
  for (auto& line : lines) {
    line.hang = line.hang ? std::optional(*line.hang + k_indent.size()) : std::nullopt;
    line.text.insert(0, k_indent);
    line.fold = fold;
  }
  return lines;
}

}  // namespace

std::string action_text(const Step& step) {
  return step.kind == "reboot" ? step.title
                               : fmt::format("{} {}", name_of(step.action), step.title);
}

Strings marks_of(const Step& step, const Machine& machine) {
  Strings marks;
  for (const auto& [applies, mark] :
       {std::pair{step.needs_root, superuser_of(machine)}, std::pair{step.needs_reboot, "reboot"},
        std::pair{!step.is_exact(), "open"}, std::pair{step.destructive, "destructive"},
        std::pair{!step.reversible, "no undo"}}) {
    if (applies) {
      marks.emplace_back(mark);
    }
  }
  return marks;
}

Lines packages_text(const std::vector<PackageChange>& changes) {
  std::vector<Strings> rows;
  for (const auto& change : changes) {
    if (change.removes()) {
      rows.push_back({"- " + change.name, change.from});
    } else if (change.from.empty()) {
      rows.push_back({"+ " + change.name, change.to, change.build});
    } else {
      rows.push_back({"~ " + change.name,
                      change.from + (change.from == change.to ? " again" : " -> " + change.to),
                      std::string(trim(change.build + (change.lowers ? " (downgrade)" : "")))});
    }
  }
  Lines lines = table(rows, "  ");
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i].hang.reset();
    lines[i].tone = changes[i].adds() ? Tone::good : Tone::caution;
    lines[i].tone = changes[i].removes() ? Tone::bad : lines[i].tone;
  }
  return lines;
}

Lines work_text(const Step& step, const Machine& machine) {
  constexpr size_t k_most_findings = 8;
  Strings reasons = step.findings;
  if (reasons.size() > k_most_findings) {
    reasons.resize(k_most_findings);
    reasons.back() = fmt::format("and {} more", step.findings.size() - k_most_findings + 1);
  }
  if (!step.reason.empty()) {
    reasons.insert(reasons.begin(), step.reason);
  }
  Lines lines;
  for (const auto& reason : reasons) {
    lines.push_back(lines.empty() ? labelled("why: ", reason) : Line{"     " + reason});
    lines.back().is_reason = true;
  }
  if (!step.is_exact()) {
    lines.push_back(labelled("open: ", step.open_because, Tone::faint));
  }
  if (step.user.uid != machine.self.uid && !machine.is_preview) {
    lines.push_back({"as: " + step.user.name, Tone::faint});
  }
  for (const auto& note : step.notes) {
    lines.push_back(labelled("note: ", note, step.destructive ? Tone::bad : Tone::plain));
  }
  append(lines, downloads_text(step));
  append(lines, operations_text(step, machine));
  for (const auto& command : step.commands) {
    lines.push_back({"$ " + command_line(command)});
  }
  return lines;
}

std::string sizes_text(const Step& step) {
  const std::string count = count_of(step.packages().size(), "package");
  return !step.sizes_known && (step.takes_back || step.download_bytes == 0)
             ? count
             : fmt::format("{}: {} to download, about {} of disk", count,
                           format_size(step.download_bytes), format_size(step.disk_bytes));
}

Lines step_text(const Step& step, const Machine& machine) {
  Lines lines = work_text(step, machine);
  if (!step.packages().empty()) {
    append(lines, packages_text(step.packages()));
    lines.push_back({sizes_text(step)});
  }
  return lines;
}

std::string changes_text(const Plan& plan) {
  const size_t changes = plan.totals().changes;
  const size_t idle = plan.steps.size() - changes;
  return count_of(changes, "change") +
         (idle > 0 ? fmt::format("; {} already as wanted", idle) : "");
}

std::vector<Strings> summary_rows(const Plan& plan, const Machine& machine) {
  const Totals totals = plan.totals();
  const char* more = totals.sizes_known ? "" : ", and more that is not known yet";
  const auto size = [&](const char* about, uint64_t bytes) {
    return bytes == 0 && !totals.sizes_known ? "not known yet" : about + format_size(bytes) + more;
  };
  return {{"download", size("", totals.download_bytes)},
          {"disk", size("about ", totals.disk_bytes)},
          {superuser_of(machine), steps_that(plan, &Step::needs_root)},
          {"reboot", steps_that(plan, &Step::needs_reboot)}};
}

Lines table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  Lines lines;
  for (const auto& row : rows) {
    std::string text;
    for (size_t i = 0; i < row.size(); ++i) {
      text += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    }
    const size_t last_column = text.size() - (row.empty() ? 0 : widths[row.size() - 1] + 2);
    lines.push_back({std::string(indent) + text.substr(0, text.find_last_not_of(' ') + 1),
                     Tone::plain, indent.size() + last_column});
  }
  return lines;
}

Lines stack_text(const std::vector<stack::Choice>& choices) {
  if (choices.empty()) {
    return {};
  }
  std::vector<Strings> rows;
  rows.reserve(choices.size());
  for (const auto& choice : choices) {
    rows.push_back({choice.component, choice.version, "from " + choice.from, choice.why()});
  }
  Lines lines{{"Stack", Tone::strong}};
  append(lines, table(rows, k_indent));
  lines.emplace_back();
  return lines;
}

Lines warnings_text(const Strings& warnings) {
  Lines lines;
  for (const auto& warning : warnings) {
    lines.push_back({"warning: " + warning, Tone::caution, 2});
  }
  return lines;
}

Lines advisories_text(const Strings& advisories) {
  Lines lines;
  for (const auto& advisory : advisories) {
    lines.push_back({"advisory: " + advisory, Tone::caution, 2});
  }
  return lines;
}

Lines plan_text(const Plan& plan, const Machine& machine) {
  const Totals totals = plan.totals();
  if (totals.changes == 0) {
    return {{"No changes: everything is as the recipe says.", Tone::good}};
  }
  const bool is_long_plan = is_long(plan);
  bool is_folded = false;
  Lines lines;
  size_t number = 0;
  for (const auto& step : plan.steps) {
    if (step.changes()) {
      const std::string marks = join(marks_of(step, machine), ", ");
      lines.push_back({fmt::format("{}. {}{}", ++number, action_text(step),
                                   marks.empty() ? "" : "  [" + marks + "]"),
                       Tone::strong});
      const auto summary = folded_step_text(step, machine, is_long_plan);
      append(lines, under_heading(step_text(step, machine), summary ? Fold::detail : Fold::none));
      append(lines, under_heading(summary.value_or(Lines{}), Fold::summary));
      is_folded = is_folded || summary;
      lines.emplace_back();
    }
  }
  lines.push_back({changes_text(plan), Tone::strong, {}, is_folded ? Fold::detail : Fold::none});
  if (is_folded) {
    lines.push_back({changes_text(plan) + " (-v shows every package, command and file)",
                     Tone::strong,
                     {},
                     Fold::summary});
  }
  append(lines, table(summary_rows(plan, machine), k_indent));
  if (plan.gpu_processes && !plan.gpu_processes->empty()) {
    lines.push_back(
        {"The GPUs are in use, so apply needs --wait-idle or --allow-busy:", Tone::caution});
    for (const auto& process : *plan.gpu_processes) {
      lines.push_back({std::string(k_indent) + provision::describe(process)});
    }
  }
  return lines;
}

Lines leftovers_text(const Plan& plan) {
  Lines lines;
  for (const auto& step : plan.leftovers) {
    lines.push_back({fmt::format("{}{}: {}", k_indent, step.title, step.why())});
  }
  if (!lines.empty()) {
    lines.insert(lines.begin(),
                 {"The recipe no longer names these, which --prune takes back:", Tone::caution});
  }
  return lines;
}

Lines drift_text(const Plan& plan) {
  Lines lines;
  for (const auto& step : plan.steps) {
    if (step.changes()) {
      lines.push_back({step.title + ": " + step.why(), Tone::caution});
    }
  }
  return lines;
}

}  // namespace provision::cli

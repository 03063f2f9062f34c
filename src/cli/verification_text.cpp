#include "cli/verification_text.hpp"

#include <fmt/core.h>

#include <utility>

#include "cli/advice.hpp"
#include "cli/doctor_output.hpp"
#include "host/system.hpp"
#include "verify/verify.hpp"

namespace provision::cli {
namespace {

Tone tone_of(const Check& check) {
  if (check.status == CheckStatus::pass) {
    return Tone::good;
  }
  if (check.busy || check.status == CheckStatus::warn || check.id == verify::k_unusable_cards) {
    return Tone::caution;
  }
  return check.status == CheckStatus::fail ? Tone::bad : Tone::faint;
}

Lines properties_text(const Check& device, size_t indent) {
  constexpr size_t k_column = 46;
  Lines lines;
  size_t count = 0;
  for (const auto& [name, value] : device.figures) {
    if (count++ % 2 == 0) {
      lines.push_back({std::string(indent, ' '), Tone::faint});
    } else {
      lines.back().text.resize(indent + k_column, ' ');
    }
    lines.back().text += fmt::format("{:32}{:.0f}", name, value);
  }
  return lines;
}

// On a narrow terminal, the detail goes on a line of its own.
Lines check_text(const Check& check, std::string_view stage, size_t id_width) {
  constexpr size_t k_least_room = 36;
  const std::string label =
      fmt::format("   {:9}  {:8}  {:{}}  ", stage, check.busy ? "busy" : name_of(check.status),
                  check.id, id_width);
  const std::string& detail = check.detail;
  if (label.size() + k_least_room <= output_width()) {
    return wrapped(label, detail, output_width(), tone_of(check));
  }
  Lines lines{{label.substr(0, label.find_last_not_of(' ') + 1), tone_of(check)}};
  append(lines, wrapped(std::string(16, ' '), detail, output_width(), tone_of(check)));
  return lines;
}

// Cards for which a check of health ends alike share a line, such as that of "card*.ecc". A fault
// starts with its card's address, so it is never shared.
std::vector<Check> folded_by_card(const std::vector<Check>& checks) {
  const auto topic = [](const Check& check) {
    return check.stage == Stage::health && check.id.starts_with("card")
               ? "card*" + check.id.substr(std::min(check.id.find('.'), check.id.size()))
               : std::string();
  };
  std::vector<Check> shown;
  for (const auto& check : checks) {
    const auto is_alike = [&](const Check& other) {
      return !topic(check).empty() && topic(other) == topic(check) &&
             other.status == check.status && other.detail == check.detail;
    };
    const auto count = std::ranges::count_if(checks, is_alike);
    if (count < 2) {
      shown.push_back(check);
    } else if (&*std::ranges::find_if(checks, is_alike) == &check) {
      shown.push_back(check);
      shown.back().id = topic(check);
      shown.back().detail += fmt::format(" ({} cards)", count);
    }
  }
  return shown;
}

}  // namespace

std::string_view name_of(CheckStatus status) {
  constexpr auto k_names =
      std::to_array<std::string_view>({"pass", "fail", "skipped", "deferred", "warn", "unknown"});
  return k_names.at(static_cast<size_t>(status));
}

std::string_view name_of(Stage stage) {
  constexpr auto k_names =
      std::to_array<std::string_view>({"driver", "health", "devices", "kernels", "libraries",
                                       "framework", "jupyter", "recipe", "binaries"});
  return k_names.at(static_cast<size_t>(stage));
}

Lines stage_text(const std::vector<Check>& checks, verify::Depth depth) {
  size_t width = 17;
  for (const auto& check : checks) {
    width = std::max(width, check.id.size());
  }
  Lines lines;
  std::string_view stage = name_of(checks.front().stage);
  for (const auto& check : folded_by_card(checks)) {
    append(lines, check_text(check, std::exchange(stage, ""), width));
    if (depth == verify::Depth::full && check.figures.contains("warp_size")) {
      append(lines, properties_text(check, 24));
    }
  }
  return lines;
}

Lines cause_text(const Check& cause, const std::vector<Finding>& findings) {
  Lines lines{{}};
  append(lines, wrapped("Cause: ",
                        fmt::format("the first broken stage is {}, at the check {}.",
                                    name_of(cause.stage), cause.id),
                        output_width(), Tone::bad));
  append(lines, wrapped("   ", cause.detail, output_width()));
  if (cause.findings.empty()) {
    constexpr size_t k_last_lines = 8;
    const Strings said = split_lines(trim(cause.output));
    for (size_t i = said.size() - std::min(said.size(), k_last_lines); i < said.size(); ++i) {
      lines.push_back({"   " + said[i], Tone::faint});
    }
  }
  const bool lacks_windows_driver = host::is_windows() && cause.stage == Stage::driver;
  if (cause.findings.empty() && cause.stage <= Stage::kernels && findings.empty() &&
      !lacks_windows_driver && cause.id != verify::k_card_count && cause.stage != Stage::health &&
      cause.action == Repair::none) {
    const std::string where = host::is_windows() ? "the driver's events in Event Viewer"
                                                 : "NVRM and Xid lines in `sudo dmesg`";
    append(lines, wrapped("   ",
                          "Look for " + where +
                              ", undo any overclocking, and "
                              "reboot. A card that alone keeps failing is probably faulty.",
                          output_width()));
  }
  append(lines, findings_text(findings));
  return lines;
}

namespace {

std::string other_way(const Verification& verification, const Options& options) {
  if (verification.lacks_card) {
    return "No NVIDIA card is in sight. If there is none, no fix will help, and `apply` takes "
           "--skip-verify.";
  }
  const Stage stage = verification.cause()->stage;
  return stage > Stage::kernels && stage != Stage::recipe && verification.unapplied == 0 &&
                 !options.recipe.empty()
             ? command_for("check", options, {"--deep"}) + " finds packages that have lost files."
             : "";
}

Lines success_text(const Verification& verification) {
  std::string where = "every GPU";
  for (const auto& check : verification.checks) {
    if (check.stage != Stage::driver) {
      continue;
    }
    if (check.id == verify::k_card_count &&
        check.figures.at("listed") < check.figures.at("cards")) {
      where = fmt::format("{} of {} GPUs", check.figures.at("listed"), check.figures.at("cards"));
    }
  }
  return {{fmt::format("Verified: kernels ran on {}, with right answers.", where), Tone::good}};
}

// These lines keep "Verified" from saying more than is known.
Lines reservations_text(const Verification& verification) {
  Lines lines;
  Strings unknown;
  for (const auto& check : verification.checks) {
    if (check.status == CheckStatus::warn || check.id == verify::k_unusable_cards) {
      append(lines, wrapped("Warning: ", check.detail + ".", output_width(), Tone::caution));
    } else if (check.status == CheckStatus::unknown) {
      add_once(unknown, check.detail);
    }
  }
  for (const auto& detail : unknown) {
    append(lines, wrapped("Not examined: ", detail + ".", output_width(), Tone::faint));
  }
  return lines;
}

// The first failure is often a symptom, so the verdict lists what each fault calls for.
Lines actions_text(const Verification& verification) {
  Lines lines;
  for (const Repair action : {Repair::replace, Repair::reboot, Repair::reset}) {
    Strings faults;
    for (const auto& check : verification.checks) {
      if (check.status == CheckStatus::fail && check.action == action) {
        faults.push_back(check.id + (check.card.empty() ? "" : " (" + check.card + ")"));
      }
    }
    if (!faults.empty()) {
      append(lines,
             wrapped("Action: ", fmt::format("{}, for {}.", name_of(action), join(faults, ", ")),
                     output_width(), Tone::bad));
    }
  }
  return lines;
}

}  // namespace

Lines verdict_text(const Verification& verification, const Options& options) {
  const std::string again = command_for("verify", options);
  if (verification.interrupted) {
    return {
        {fmt::format("Interrupted, and so not verified. Run {} to finish.", again), Tone::caution}};
  }
  if (verification.cause() != nullptr) {
    const std::string advice =
        verification.unapplied > 0
            ? fmt::format("The recipe is not applied here: it has {} to make. Run {}.",
                          count_of(verification.unapplied, "change"), command_for("apply", options))
            : fmt::format("Fix the cause, then run {}; {} may tell more.", again,
                          command_for("doctor", options));
    Lines lines = wrapped("", "Verification failed. " + advice, output_width(), Tone::bad);
    append(lines, actions_text(verification));
    const std::string more = other_way(verification, options);
    append(lines, more.empty() ? Lines{} : wrapped("", more, output_width()));
    return lines;
  }
  if (verification.met_busy_card()) {
    return {{fmt::format("Not verified: a GPU is busy. Run {} when it is free.", again),
             Tone::caution}};
  }
  if (!verification.verified()) {
    return {};
  }
  const bool ran_kernels =
      std::ranges::count(verification.checks, Stage::driver, &Check::stage) > 0;
  Lines lines = ran_kernels ? success_text(verification) : Lines{{"Verified.", Tone::good}};
  append(lines, reservations_text(verification));
  if (ran_kernels && verification.depth == verify::Depth::quick) {
    lines.push_back({fmt::format("Libraries and frameworks were not checked; {} does that.", again),
                     Tone::faint});
  }
  return lines;
}

}  // namespace provision::cli

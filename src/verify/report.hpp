#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "doctor/diagnose.hpp"
#include "host/process.hpp"

namespace provision {

// `warn` is a fault that stops no work, and `unknown` is what could not be examined.
enum class CheckStatus { pass, fail, skipped, deferred, warn, unknown };

// An action cures a fault of the hardware. Each costs more than the one before.
enum class Repair { none, reset, reboot, replace };

inline constexpr auto k_action_names =
    std::to_array<std::string_view>({"", "reset", "reboot", "replace"});

inline std::string_view name_of(Repair action) {
  return k_action_names.at(static_cast<size_t>(action));
}

inline Repair action_named(std::string_view name) {
  for (const Repair action : {Repair::reset, Repair::reboot, Repair::replace}) {
    if (name_of(action) == name) {
      return action;
    }
  }
  return Repair::none;
}

// Each stage depends on the earlier ones. `recipe` is for a recipe's own checks, and `binaries`
// for the inspection, which needs no GPU.
enum class Stage {
  driver,
  health,
  devices,
  kernels,
  libraries,
  framework,
  jupyter,
  recipe,
  binaries
};

// This is one result of verification.
struct Check {
  std::string id;
  CheckStatus status = CheckStatus::skipped;
  std::string detail;
  Stage stage = Stage::recipe;
  bool busy = false;                      // It was skipped, since others occupy the card.
  std::map<std::string, double> figures;  // Each name has its unit, as in "gb_per_s".
  std::string output;                     // A failed probe printed this.
  std::vector<Finding> findings;
  std::string card;  // This is the PCI address or the ports that a check of health is about.
  Repair action = Repair::none;
  std::map<std::string, std::string> properties;  // They are text, such as the VBIOS's version.
  bool lacks_file = false;  // It failed since the loader found no library of the name `id`.
};

}  // namespace provision

namespace provision::verify {

enum class Depth { quick, standard, full };

inline constexpr auto k_depth_names =
    std::to_array<std::string_view>({"quick", "standard", "full"});

inline std::string_view name_of(Depth depth) {
  return k_depth_names.at(static_cast<size_t>(depth));
}

inline std::optional<Depth> depth_named(std::string_view name) {
  for (const Depth depth : {Depth::quick, Depth::standard, Depth::full}) {
    if (name_of(depth) == name) {
      return depth;
    }
  }
  return std::nullopt;
}

template <typename Amount>
Amount by_depth(Depth depth, Amount quick, Amount standard, Amount full) {
  return std::array{quick, standard, full}.at(static_cast<size_t>(depth));
}

// A probe reports to its parent a line at a time, so that a hang or a crash can be placed. The
// scripts in scripts/ write the same lines.

std::string begin_line(std::string_view id);
std::string call_line(std::string_view function);
std::string fact_line(std::string_view name, std::string_view value);
std::string check_line(const Check& check);
std::string end_line();

struct Report {
  std::vector<Check> checks;
  std::map<std::string, Strings> facts;

  // Returns the last value that was given, or empty text.
  [[nodiscard]] std::string fact(const std::string& name) const;
  // Returns whether a check failed, or found its card busy.
  [[nodiscard]] bool met_trouble() const;
};

// A probe that did not end cleanly fails the check that it had begun, or else one named `id`.
Report read_report(const std::string& id, const CommandResult& result,
                   std::chrono::seconds time_limit);

}  // namespace provision::verify

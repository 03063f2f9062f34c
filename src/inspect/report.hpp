#pragma once

#include <array>

#include "inspect/device_code.hpp"
#include "util/path.hpp"

namespace provision::inspect {

// The order is from best to worst.
enum class Verdict { runs, compiles, partly, unknown, cannot };

inline std::string_view name_of(Verdict verdict) {
  return std::to_array<std::string_view>({"runs", "compiles", "partly", "unknown", "cannot"})
      .at(static_cast<size_t>(verdict));
}

struct Card {
  std::string name;
  uint32_t capability = 0;  // It is 86 for 8.6.
};

// A finding says why a package's verdict is worse than `compiles`.
struct Finding {
  std::string id;  // The ids are doctor's.
  Verdict verdict = Verdict::cannot;
  std::string package;
  Path file;
  std::string cause;
  std::string fix;
  Strings cards;                // It is empty if the finding holds on any card.
  bool is_about_gpu = true;     // Otherwise the package fails on the CPU too.
  bool is_other_build = false;  // The package is built for the CPU or for AMD, perhaps on purpose.
  bool is_loss = false;         // A library that it needs is on record, and is gone.
  std::optional<Path> folder;   // Putting it first on the library path would fix the fault.
};

struct PackageReport {
  std::string name;
  std::string version;
  Verdict verdict = Verdict::runs;
  std::vector<Verdict> by_card;
  Architectures architectures;
  bool uses_gpu = false;
  std::string least_driver;  // Its kernels need this driver, where they have machine code.
  Strings takes;  // A wheel or a library that is judged alone needs these from elsewhere.
};

struct Report {
  std::vector<Card> cards;
  // No card was named, so only a fault that holds on all of `cards` gives `cannot`.
  bool has_usual_cards = false;
  std::string driver;  // It is empty if the driver is taken to be new enough.
  Verdict verdict = Verdict::runs;
  std::vector<PackageReport> packages;
  std::vector<Finding> findings;  // The worst come first.
  Strings notes;
};

}  // namespace provision::inspect

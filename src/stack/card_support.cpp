#include "stack/card_support.hpp"

#include <fmt/core.h>

#include "stack/series.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

std::string present_driver(const Facts& facts) {
  return leading_version(facts.driver.empty() ? facts.driver_on_disk : facts.driver);
}

// The catalog starts at Kepler. An id below Maxwell's first that it lacks is Fermi's or older.
std::optional<host::Misfit> misfit_before_kepler(const Gpu& gpu, const Facts& facts) {
  const std::string driver = present_driver(facts);
  const bool is_older = gpu.device_id.starts_with("0x") && to_lower(gpu.device_id) < "0x1340";
  if (!is_older || driver.empty() || is_in_range(driver, "< 400")) {
    return std::nullopt;
  }
  return host::Misfit{"is older than any card that driver " + driver + " supports", true};
}

}  // namespace

std::optional<host::Misfit> misfit_of(const WantedCard& card, const Facts& facts,
                                      const host::Probe& probe, const Catalog& catalog) {
  const std::string driver = present_driver(facts);
  const Value& row = catalog.row("architectures", "version", card.capability);
  if (driver.empty() || !row.is_set()) {
    return std::nullopt;
  }
  const bool is_windows = has_windows_driver(facts);
  const bool is_open = facts.driver.empty()
                           ? facts.open_module
                           : contains(probe.text("/proc/driver/nvidia/version"), "Open Kernel");
  if (!is_windows && row["module"].text == (is_open ? "proprietary" : "open")) {
    return host::Misfit{fmt::format("needs the {} kernel module, and driver {} has the other",
                                    row["module"].text, driver),
                        is_open};
  }
  if (row.has("last_driver") &&
      !is_in_range(driver, up_to_branch(row["last_driver"].text, is_windows, catalog))) {
    return host::Misfit{fmt::format("needs a driver of branch {} or older, not {}",
                                    row["last_driver"].text, driver),
                        true};
  }
  if (!is_in_range(driver, ">= " + row["first_driver"].text)) {
    return host::Misfit{fmt::format("needs a driver of branch {} or newer, not {}",
                                    row["first_driver"].text, driver)};
  }
  return std::nullopt;
}

host::FindMisfit misfit_finder(const Facts& facts, const host::FileView& files,
                               const Catalog& catalog) {
  return [&](const Gpu& gpu) {
    Strings unknown;
    const auto cards = cards_of(Facts{.gpus = {gpu}}, catalog, unknown);
    return cards.empty() ? misfit_before_kepler(gpu, facts)
                         : misfit_of(cards.front(), facts, host::Probe(files), catalog);
  };
}

}  // namespace provision::stack

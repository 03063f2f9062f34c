#include "stack/card_support.hpp"

#include <fmt/core.h>

#include "stack/series.hpp"
#include "stack/windows.hpp"

namespace provision::stack {
namespace {

std::string present_driver(const Facts& facts) {
  return leading_version(facts.driver.empty() ? facts.driver_on_disk : facts.driver);
}

// A card that the catalog lacks may be older than all of its rows.
std::optional<host::Misfit> misfit_of_unlisted(const Gpu& gpu, const Facts& facts,
                                               const Catalog& catalog) {
  const char* const threshold = "drives-unlisted-cards";
  const std::string driver = present_driver(facts);
  const bool is_older =
      gpu.device_id.starts_with("0x") &&
      to_lower(gpu.device_id) < catalog.row("thresholds", "name", threshold)["before_id"].text;
  if (!is_older || driver.empty() || catalog.meets_threshold(threshold, driver)) {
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
    return cards.empty() ? misfit_of_unlisted(gpu, facts, catalog)
                         : misfit_of(cards.front(), facts, host::Probe(files), catalog);
  };
}

}  // namespace provision::stack

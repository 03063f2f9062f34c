#pragma once

#include "host/card_census.hpp"
#include "stack/cards.hpp"

// These functions tell whether the driver that a machine has can start a card.
namespace provision::stack {

// Judges the loaded driver, or else the installed one.
std::optional<host::Misfit> misfit_of(const WantedCard& card, const Facts& facts,
                                      const host::Probe& probe, const Catalog& catalog);
// The result judges the machine's own cards. It keeps references to the arguments.
host::FindMisfit misfit_finder(const Facts& facts, const host::FileView& files,
                               const Catalog& catalog);

}  // namespace provision::stack

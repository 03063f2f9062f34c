#pragma once

#include "stack/option.hpp"
#include "stack/selection.hpp"

namespace provision::stack {

// A card that the stack must work on.
struct WantedCard {
  std::string name;
  std::string capability;
  bool sure = true;  // Otherwise only its architecture is.
  Position position;
};

// Those of the stack's `gpu`. Throws an Error for a name that the catalog lacks.
std::vector<WantedCard> named_cards(const Value& gpu, const Catalog& catalog);
// One of each kind. A card that the catalog lacks gives a warning.
std::vector<WantedCard> cards_of(const Facts& facts, const Catalog& catalog, Strings& warnings);
// Neither a card nor a driver is to be seen.
bool lacks_card(const Facts& facts);

// "open" or "proprietary"; empty if either serves. The machine's own cards count too, since they
// must keep a driver.
std::string module_for(const std::vector<WantedCard>& cards, const Site& site);
// The same words for the driver on the disk; empty if there is none to see.
std::string installed_module(const Facts& facts);

// Whether a card of the stack's `gpu`, or else of the machine, has a name with such words.
bool has_card_named(const Strings& globs, const Site& site);

// The likely compute capability first, then the others that the card may have.
Options card_options(const WantedCard& card, bool windows_driver, const Catalog& catalog);

}  // namespace provision::stack

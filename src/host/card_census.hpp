#pragma once

#include <functional>
#include <map>

#include "host/pci_bus.hpp"

// Accounts for each card on the PCI bus. Cards are matched by address, so that one that is withheld
// cannot stand in for one that is dead.
namespace provision::host {

// A misfit says why the loaded driver cannot start a card.
struct Misfit {
  std::string reason;  // An example is "needs a driver of branch 580 or older, not 590.48.01".
  bool is_outdated = false;  // The card is too old for the driver, rather than too new.
};
using FindMisfit = std::function<std::optional<Misfit>(const Gpu&)>;

// A process that started CUDA found this. The functions are called only if a card is not listed.
struct CudaView {
  Strings listed;  // This has each GPU's slot, or is empty if the driver did not tell.
  Strings denied;  // The process may not use these device nodes.
  std::optional<std::string> visible_devices;  // This is CUDA_VISIBLE_DEVICES.
  // Returns what CUDA lists without that variable, or nothing if CUDA then does not start.
  std::function<std::optional<Strings>()> list_all;
  // Returns the error of each of these nodes that does not open.
  std::function<std::map<std::string, std::string>(const Strings&)> try_nodes;
};

enum class CardState {
  listed,
  withheld,     // It is kept from every process here, on purpose.
  left_out,     // CUDA_VISIBLE_DEVICES leaves it out.
  unsupported,  // The driver no longer serves it.
  doubtful,     // CUDA_VISIBLE_DEVICES does not ask for it, and CUDA lacks it even without that.
  missing,
};

struct CountedCard {
  BusCard card;
  CardState state = CardState::missing;
  std::string reason;  // It follows the card's name: "is kept for virtual machines by vfio-pci".
  std::string remedy;  // It follows a colon.

  // The text reads "the card at 0000:01:00.0 (NAME) REASON".
  [[nodiscard]] std::string str() const;
};

std::vector<CountedCard> take_census(const Probe& probe, const Facts& facts, const CudaView& view,
                                     const FindMisfit& find_misfit);

}  // namespace provision::host

#pragma once

#include <functional>
#include <map>

#include "host/pci_bus.hpp"

// Accounts for each card on the PCI bus. Cards are matched by address, so that one that is withheld
// cannot stand in for one that is dead.
namespace provision::host {

// Why the loaded driver cannot start a card.
struct Misfit {
  std::string reason;        // "needs a driver of branch 580 or older, not 590.48.01"
  bool is_outdated = false;  // The driver has left the card behind, and not the other way round.
};
using FindMisfit = std::function<std::optional<Misfit>(const Gpu&)>;

// What a process that started CUDA found. The functions are called only if a card is not listed.
struct CudaView {
  Strings listed;  // The slot of each GPU. It is empty if the driver did not tell.
  Strings denied;  // Device nodes that the process may not use.
  std::optional<std::string> visible_devices;  // CUDA_VISIBLE_DEVICES
  // What is listed without that variable. Unset if CUDA then does not start.
  std::function<std::optional<Strings>()> list_all;
  // The error of each of these nodes that does not open.
  std::function<std::map<std::string, std::string>(const Strings&)> try_nodes;
};

enum class CardState {
  listed,
  withheld,     // From every process here, on purpose.
  left_out,     // By CUDA_VISIBLE_DEVICES.
  unsupported,  // The driver no longer serves it.
  doubtful,     // CUDA_VISIBLE_DEVICES does not ask for it, and CUDA lacks it even without that.
  missing,
};

struct CountedCard {
  BusCard card;
  CardState state = CardState::missing;
  std::string reason;  // Follows the card's name: "is kept for virtual machines by vfio-pci".
  std::string remedy;  // Follows a colon.

  // "the card at 0000:01:00.0 (NAME) REASON"
  [[nodiscard]] std::string str() const;
};

std::vector<CountedCard> take_census(const Probe& probe, const Facts& facts, const CudaView& view,
                                     const FindMisfit& find_misfit);

}  // namespace provision::host

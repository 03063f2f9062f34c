#pragma once

#include "host/facts.hpp"
#include "host/probe.hpp"

// These functions read what /sys, /proc and /dev say of NVIDIA's devices.
namespace provision::host {

struct BusCard {
  Gpu gpu;
  std::string driver;  // This kernel driver has the card, if any does.
  std::string node;    // It is "/dev/nvidia5" or the like, or empty unless NVIDIA's module tells.
  bool excluded = false;     // The module option NVreg_ExcludedGpus names it.
  bool partitioned = false;  // It has MIG instances.
};

// Returns the cards of `facts`, without SR-IOV virtual functions, which are parts of another card.
std::vector<BusCard> bus_cards(const Probe& probe, const Facts& facts);
// Returns "0000:01:00" for "0000:01:00.0", since CUDA does not report the PCI function.
std::string slot_of(const std::string& address);
// Returns whether that kernel driver keeps devices for virtual machines.
bool keeps_for_guests(const std::string& driver);
// The kernel still lists such a card, but it answers every read with ones; lspci shows "rev ff".
bool has_fallen_off(const Probe& probe, const std::string& address);
// Returns each /dev/nvidiaN.
Strings card_nodes(const Probe& probe);
// From the B200 on, the switches are behind a ConnectX bridge, whose product data only root reads.
bool manages_nvswitch(const Probe& probe, const std::string& adapter);
// Returns whether an NVSwitch serves this system, and NVLink has not been turned off.
bool uses_nvswitch(const Probe& probe);

}  // namespace provision::host

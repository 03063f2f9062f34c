#pragma once

#include "host/facts.hpp"
#include "host/probe.hpp"

// What /sys, /proc and /dev say of NVIDIA's devices.
namespace provision::host {

struct BusCard {
  Gpu gpu;
  std::string driver;        // The kernel driver that has it, if any.
  std::string node;          // "/dev/nvidia5". Empty unless NVIDIA's module tells.
  bool excluded = false;     // By the module option NVreg_ExcludedGpus.
  bool partitioned = false;  // It has MIG instances.
};

// The cards of `facts`, without SR-IOV virtual functions, which are parts of another card.
std::vector<BusCard> bus_cards(const Probe& probe, const Facts& facts);
// "0000:01:00" for "0000:01:00.0". CUDA does not tell the function.
std::string slot_of(const std::string& address);
// Whether that kernel driver keeps devices for virtual machines.
bool keeps_for_guests(const std::string& driver);
// The kernel still lists it, but it answers every read with ones; lspci shows "rev ff".
bool has_fallen_off(const Probe& probe, const std::string& address);
// Each /dev/nvidiaN.
Strings card_nodes(const Probe& probe);
// Whether an NVSwitch serves this system, and NVLink has not been turned off.
bool uses_nvswitch(const Probe& probe);

}  // namespace provision::host

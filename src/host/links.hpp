#pragma once

#include "host/probe.hpp"

// These functions read what /sys says of PCIe links and InfiniBand ports.
namespace provision::host {

struct PcieWidth {
  uint64_t lanes = 0;
  uint64_t card_lanes = 0;
  uint64_t slot_lanes = 0;  // It is zero if no port is seen above the card.
};

// Returns nothing if the kernel does not tell, as in many virtual machines.
std::optional<PcieWidth> pcie_width(const FileView& files, const std::string& address);
// Returns the addresses of the bridges between the processor and a device, the root port first.
Strings bridges_above(const FileView& files, const std::string& address);
// Returns whether the bridge's Access Control Services send traffic between its devices through the
// processor. Only root can tell.
std::optional<bool> redirects_peers(const Probe& probe, const std::string& bridge);

struct InfinibandPort {
  std::string name;  // An example is "mlx5_0/1".
  bool is_active = false;
  bool has_link = false;  // A port that has a link and is not active lacks a subnet manager.
  uint64_t rate = 0;      // It is in whole Gb/s.
  uint64_t times_down = 0;
};

// Leaves out ports that run Ethernet, virtual functions, and the bridges that manage NVSwitches.
std::vector<InfinibandPort> infiniband_ports(const Probe& probe);

}  // namespace provision::host

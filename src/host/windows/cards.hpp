#pragma once

#include <vector>

#include "host/facts.hpp"

namespace provision::host {

struct Card {
  Gpu gpu;
  bool is_nvidia = false;
  std::string driver;  // This is NVIDIA's version. It is empty under any other driver.
  bool awaits_reboot = false;
};

// The display controllers on the PCI bus, those without a driver too, by address.
std::vector<Card> find_cards();

}  // namespace provision::host

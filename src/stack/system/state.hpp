#pragma once

#include <functional>
#include <map>

#include "util/text.hpp"

namespace provision::stack {

// What a real Linux machine's files tell of its kernel and driver, beyond the facts. Nothing is
// set for an imagined one.
struct SystemState {
  struct Package {
    std::string version;
    std::string depends;
  };

  std::map<std::string, Package> kernel_packages;  // dpkg's that are named linux-*.
  bool has_headers = false;                        // Of the kernel that will boot.
  bool has_module = false;                         // Likewise.
  bool has_dkms_source = false;
  bool is_driver_incomplete = false;  // Its libraries are gone, or its module's files.
  bool has_rival = false;             // nouveau or nova_core is loaded.
  bool has_fabric_manager = false;
  // Whether the installed driver is from NVIDIA's apt repository. It reads large files.
  std::function<bool()> has_nvidias_build;
};

}  // namespace provision::stack

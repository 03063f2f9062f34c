#pragma once

#include "stack/system/tarballs.hpp"

// On Windows the driver and the toolkit come as NVIDIA's installers.
namespace provision::stack {

// Returns a row like those of the table `installers`, if the recipe gives its own address or file.
std::optional<std::vector<Value>> own_installers(const std::string& name, const Site& site);

void add_driver_installer(Assembly& assembly, const Component& driver);
Places add_toolkit_installer(Assembly& assembly, const Component& cuda);

}  // namespace provision::stack

#pragma once

#include "host/probe.hpp"

// Where DLLs are on a Windows machine, from its files alone.
namespace provision::host {

// The absolute folders of a Path whose variables have been expanded.
Strings folders_on_path(const std::string& path);
// In the order in which a program searches them when it loads a DLL by its bare name.
Strings searched_folders(const std::string& system_root, const std::string& path);
// Those in which NVIDIA's installers, and people who unpack cuDNN by hand, leave DLLs.
Strings usual_dll_folders(const Probe& probe, const Path& home);

}  // namespace provision::host

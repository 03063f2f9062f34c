#pragma once

#include "host/probe.hpp"

// These functions find the DLL folders of a Windows machine, from its files alone.
namespace provision::host {

// Returns the absolute folders of a Path whose variables have been expanded.
Strings folders_on_path(const std::string& path);
// Returns folders in the order in which a program searches them for a DLL with a bare name.
Strings searched_folders(const std::string& system_root, const std::string& path);
// Returns the folders where NVIDIA's installers, and people who unpack cuDNN by hand, leave DLLs.
Strings usual_dll_folders(const Probe& probe, const Path& home);

}  // namespace provision::host

#pragma once

#include "host/probe.hpp"

namespace provision::host {

// NVIDIA's "551.86" for Windows's "31.0.15.5186". Empty for anything else.
std::string nvidia_release_of(std::string_view windows_version);

// Inside WSL: the newest of NVIDIA's drivers that Windows has stored. The one in use is no newer.
// Empty if none is to be seen.
std::string newest_wsl_driver(const Probe& probe);

}  // namespace provision::host

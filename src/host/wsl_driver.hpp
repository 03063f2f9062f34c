#pragma once

#include "host/probe.hpp"

namespace provision::host {

// Returns NVIDIA's "551.86" for Windows's "31.0.15.5186", and empty text for any other form.
std::string nvidia_release_of(std::string_view windows_version);

// Inside WSL, this returns the newest of NVIDIA's drivers that Windows has stored, or empty text.
// The one in use is no newer.
std::string newest_wsl_driver(const Probe& probe);

}  // namespace provision::host

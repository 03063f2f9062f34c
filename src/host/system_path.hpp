#pragma once

namespace provision::host {

// Root's programs are found on this PATH, whatever the caller's is.
inline constexpr const char* k_system_path =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

}  // namespace provision::host

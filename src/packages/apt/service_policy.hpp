#pragma once

#include "util/path.hpp"

// This script keeps packages' scripts from starting services while apt runs.
namespace provision {

inline const Path k_service_policy{"/usr/sbin/policy-rc.d"};
// The machine's own policy is kept here meanwhile.
inline const Path k_saved_policy{"/usr/sbin/policy-rc.d.provision-saved"};
inline constexpr std::string_view k_no_services =
    "#!/bin/sh\n# provision is installing packages.\nexit 101\n";

}  // namespace provision

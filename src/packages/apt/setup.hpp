#pragma once

#include "engine/context.hpp"
#include "util/path.hpp"

namespace provision {

// Returns apt-get or apt-cache with the options that select set_up_apt()'s configuration.
Strings apt_program(const std::string& program);
// Returns an apt, apt-mark or dpkg command that asks no questions and answers in English.
Command apt_command(Strings arguments, ToolEnvironment& tools);

enum class AptUse {
  solving,
  locking,     // apt also takes dpkg's status from `files`, and counts nothing as downloaded.
  files_only,  // apt gets no sources.
};

// Gives apt a copy of the sources, keys and pins that `files` shows, with mirrors applied, and
// up-to-date indexes of its own. The system's are not touched, so a dry run can see planned
// repositories, and the run that follows sees what the plan saw. Returns warnings about sources
// that are not provision's; one of its own that fails is an Error.
Strings set_up_apt(const host::FileView& files, const Services& services,
                   AptUse use = AptUse::solving);

// These pins take precedence over the system's, until the next set_up_apt().
void pin_for_apt(const std::string& records, const Services& services);

// Debian's cloud images name their mirrors in a file. If `url` starts with such a list, this
// returns the addresses that it stands for, the first choice first. Otherwise it returns none.
Strings past_mirror_list(const std::string& url, const host::FileView& files);

// Returns whether set_up_apt() takes a planned file into account.
bool is_copied_for_apt(const Path& path);

// This script keeps packages' scripts from starting services while apt runs.

inline const Path k_service_policy{"/usr/sbin/policy-rc.d"};
// The machine's own policy is kept here meanwhile.
inline const Path k_saved_policy{"/usr/sbin/policy-rc.d.provision-saved"};
inline constexpr std::string_view k_no_services =
    "#!/bin/sh\n# provision is installing packages.\nexit 101\n";

}  // namespace provision

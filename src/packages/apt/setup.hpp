#pragma once

#include "engine/context.hpp"

namespace provision {

// The options that point apt-get and apt-cache at the set-up.
Strings apt_program(const std::string& program);
// An apt, apt-mark or dpkg command that asks no questions and answers in English.
Command apt_command(Strings arguments, ToolEnvironment& tools);

enum class AptUse {
  solving,
  locking,     // dpkg's status too is as `files` shows it, and nothing counts as downloaded.
  files_only,  // It has no sources.
};

// Gives apt a copy of the sources, keys and pins that `files` shows, with mirrors applied, and
// up-to-date indexes of its own. The system's are not touched, so a dry run can see planned
// repositories, and the run that follows sees what the plan saw. Returns warnings about sources
// that are not provision's; one of its own that fails is an Error.
Strings set_up_apt(const host::FileView& files, const Services& services,
                   AptUse use = AptUse::solving);

// These records come before the system's pins, until the next set-up.
void pin_for_apt(const std::string& records, const Services& services);

// Debian's cloud images name their mirrors in a file. For an address that starts with such a list,
// these are the addresses that it stands for, the first choice first. Else there are none.
Strings past_mirror_list(const std::string& url, const host::FileView& files);

// Whether set_up_apt() takes a planned file into account.
bool is_copied_for_apt(const Path& path);

}  // namespace provision

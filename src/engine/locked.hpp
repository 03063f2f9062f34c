#pragma once

#include "engine/context.hpp"
#include "util/version.hpp"

// The package managers share these functions under --locked.
namespace provision {

// In a step's commands, this stands for the folder that its locked files are put in.
inline constexpr std::string_view k_locked_folder = "$LOCKED";

// Returns null without --locked, and for a step that installs nothing.
const LockedSet* locked_set(const Step& step, const Services& services);

PackageChange change_to(const LockedPackage& package, const std::string& from, Scheme scheme);
// Notes the findings and the downloads of a step that installs `packages`, and whether it is exact.
void add_locked(Step& step, const std::vector<LockedPackage>& packages, const Solution& solution,
                const Context& context);

// Returns the packages of `set` that `solution` installs.
std::vector<LockedPackage> packages_in(const LockedSet& set, const Solution& solution);
std::vector<Download> files_of(const std::vector<LockedPackage>& packages);
// Returns the name of the package's file, with no folder.
std::string file_name_of(const LockedPackage& package);
// Puts files of the cache in a new folder. Returns their paths, as programs see them.
std::vector<Path> stage(const std::vector<LockedPackage>& packages,
                        std::string (*name_of)(const LockedPackage&), const User& user,
                        const Services& services);

}  // namespace provision

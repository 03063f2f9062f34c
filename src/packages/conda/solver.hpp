#pragma once

#include "engine/context.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

inline constexpr std::string_view k_package_list = "conda-packages.txt";

// Where the tool keeps the packages that it downloads, as it sees that folder.
Path conda_package_cache(const CondaTransaction& transaction, const User& user,
                         ToolEnvironment& tools);

// The arguments that install the packages listed in a scratch file, with a mirror's channels.
Strings conda_arguments(const CondaTransaction& transaction, bool exists, ToolEnvironment& tools);

// The same as a command that is ready to run, for exactly the packages of `solution`.
Command conda_command(const CondaTransaction& transaction, const Solution& solution, bool exists,
                      const User& user, ToolEnvironment& tools);

// What makes `solution` so with no solver: commands that install or reinstall, and remove.
std::vector<Strings> forcing_conda_arguments(const CondaTransaction& transaction,
                                             const Solution& solution, ToolEnvironment& tools);
Command forcing_conda_command(Strings arguments, const CondaTransaction& transaction,
                              const Solution& solution, const User& user, ToolEnvironment& tools);
// With `list` in the scratch file that conda_arguments() names.
Command conda_tool_command(const CondaTransaction& transaction, Strings arguments,
                           const Strings& list, const User& user, ToolEnvironment& tools);
// The same transaction with a tool that can run before any step has, and changes nothing else.
CondaTransaction for_trial(CondaTransaction transaction, const User& user,
                           const Services& services);
// What a new environment would hold. A package whose channel states no SHA-256 is fetched.
std::vector<LockedPackage> lock_with_conda(const CondaTransaction& transaction, const User& user,
                                           const Services& services);

// Throws an Error unless the channels have all that forcing `solution` would install.
void require_conda_packages(const CondaTransaction& transaction, const Solution& solution,
                            const User& user, const Services& services);

// Asks the tool what `transaction.specs` come to. With `pinned`, what that solution comes to now.
Solution solve_conda(const CondaTransaction& transaction, bool exists, const User& user,
                     const Services& services, const Solution* pinned = nullptr);

}  // namespace provision

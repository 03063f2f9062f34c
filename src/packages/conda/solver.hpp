#pragma once

#include "engine/context.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

inline constexpr std::string_view k_package_list = "conda-packages.txt";

// Returns the tool's folder of downloaded packages, as the tool sees it.
Path conda_package_cache(const CondaTransaction& transaction, const User& user,
                         ToolEnvironment& tools);

// Returns the arguments that install the packages listed in a scratch file, with mirrors applied.
Strings conda_arguments(const CondaTransaction& transaction, bool exists, ToolEnvironment& tools);

// Returns the same as a command that is ready to run, for exactly the packages of `solution`.
Command conda_command(const CondaTransaction& transaction, const Solution& solution, bool exists,
                      const User& user, ToolEnvironment& tools);

// Returns the commands that carry out `solution` with no solver: install, reinstall and remove.
std::vector<Strings> forcing_conda_arguments(const CondaTransaction& transaction,
                                             const Solution& solution, ToolEnvironment& tools);
Command forcing_conda_command(Strings arguments, const CondaTransaction& transaction,
                              const Solution& solution, const User& user, ToolEnvironment& tools);
// It also writes `list` to the scratch file that conda_arguments() names.
Command conda_tool_command(const CondaTransaction& transaction, Strings arguments,
                           const Strings& list, const User& user, ToolEnvironment& tools);
// Returns the transaction with a tool that can run before any step, and that changes nothing.
CondaTransaction for_trial(CondaTransaction transaction, const User& user,
                           const Services& services);
// Returns what a new environment would hold. A package whose channel states no SHA-256 is fetched.
std::vector<LockedPackage> lock_with_conda(const CondaTransaction& transaction, const User& user,
                                           const Services& services);

// Throws an Error unless the channels have all that forcing `solution` would install.
void require_conda_packages(const CondaTransaction& transaction, const Solution& solution,
                            const User& user, const Services& services);

// Asks the tool to solve `transaction.specs`, or with `pinned`, that solution's exact packages.
Solution solve_conda(const CondaTransaction& transaction, bool exists, const User& user,
                     const Services& services, const Solution* pinned = nullptr);

}  // namespace provision

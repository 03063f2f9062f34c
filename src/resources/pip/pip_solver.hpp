#pragma once

#include "resources/context.hpp"
#include "resources/pip/site_packages.hpp"

namespace provision::resources {

inline constexpr const char* k_pypi = "https://pypi.org/simple";

// Throws an Error if pip is asked to change what conda installed.
void require_no_clash_with_conda(const PipTransaction& transaction, const SitePackages& site);

// With a solution, the arguments that install exactly that; without, those that let pip solve.
Strings pip_arguments(const PipTransaction& transaction, const Solution* solution,
                      Workbench& bench);

// Makes arguments ready to run, with pip held to the versions that conda installed.
Command pip_command(Strings arguments, const PipTransaction& transaction, const SitePackages& site,
                    const User& user, Workbench& bench);

// Each size takes a request, and only a plan shows them.
enum class Sizes { asked, left_out };

// Unset if this pip is too old to say what it would do.
std::optional<Solution> solve_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes);
// What makes `solution` so with no solver: one command that installs, then one that removes.
std::vector<Strings> forcing_pip_arguments(PipTransaction transaction, const Solution& solution,
                                           Workbench& bench);

}  // namespace provision::resources

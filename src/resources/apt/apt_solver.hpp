#pragma once

#include "resources/apt/apt_work.hpp"
#include "resources/context.hpp"

namespace provision::resources {

struct AptAnswer {
  Solution solution;
  Strings command;  // What carries it out.
  AptWork work;     // With the marks that the solution calls for.
};

// The command for work that has not been solved.
Strings open_apt_command(const AptTransaction& transaction, const AptWork& work);

// Asks apt, after set_up_apt(). Throws an Error if it finds no way, or only one that changes a
// held package or lowers a version without the recipe's leave, or brings what `never` forbids.
AptAnswer solve_apt(const AptTransaction& transaction, const AptWork& work,
                    const DpkgDatabase& installed, const Services& services);

}  // namespace provision::resources

#pragma once

#include "packages/pip/command.hpp"
#include "packages/pip/outcome.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

// The pins of an environment contradict each other, which no earlier step can change.
class PinClash : public Error {
 public:
  using Error::Error;
};

// Each size takes a request, and only a plan shows them.
enum class Sizes { asked, left_out };

// What an earlier step will make of the environment, for a solve ahead of that step.
struct Foresight {
  std::optional<Path> python;  // That of a trial environment, if its own is yet to come.
  std::map<std::string, std::string> conda_packages;  // New versions, by their names on PyPI.
};

// What pip would do to `site`, which may be a projection. Unset if this pip is too old to tell.
std::optional<PipOutcome> ask_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes,
                                  const Foresight& foresight = {});

// The same as a step runs. Throws an Error if it would break a package that the plan did not name.
std::optional<Solution> solve_pip(const PipTransaction& transaction, const SitePackages& site,
                                  const User& user, const Services& services, Sizes sizes);

}  // namespace provision

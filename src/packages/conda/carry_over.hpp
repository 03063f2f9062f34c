#pragma once

#include "engine/context.hpp"
#include "packages/conda/transaction.hpp"
#include "packages/pip/dependencies.hpp"

// Plans what becomes of pip's packages when conda changes the series of Python.
namespace provision {

// What later steps will do with pip in the environment.
struct LaterPip {
  std::vector<PipTransaction> steps;  // A recipe's.
  PackageNames changed;               // What an undo removes, or puts back to another version.
};

// Does nothing unless `solution` changes the series. A step that would lose a package of the
// user's becomes destructive.
void add_carry_over(Step& step, Context& context, CondaTransaction& transaction,
                    const Solution& solution, const LaterPip& later);

// Whether an installed package works on that Python as it is.
bool runs_on(const PythonBuild& python, const SitePackages& site, const std::string& name);

// What installs the packages that are built anew.
PipTransaction reinstalling(const CarryOver& carry_over, const Path& prefix);

}  // namespace provision

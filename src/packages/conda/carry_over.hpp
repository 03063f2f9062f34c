#pragma once

#include "engine/context.hpp"
#include "packages/conda/transaction.hpp"
#include "packages/pip/dependencies.hpp"

// These functions plan what becomes of pip's packages when conda changes the series of Python.
namespace provision {

// LaterPip says what later steps will do with pip in the environment.
struct LaterPip {
  std::vector<PipTransaction> steps;  // These are a recipe's pip steps.
  PackageNames changed;               // An undo removes these, or restores another version.
};

// Does nothing unless `solution` changes the series. A step that would lose a package of the
// user's becomes destructive.
void add_carry_over(Step& step, Context& context, CondaTransaction& transaction,
                    const Solution& solution, const LaterPip& later);

// Returns whether an installed package works on that Python without being reinstalled.
bool runs_on(const PythonBuild& python, const SitePackages& site, const std::string& name);

// Returns the transaction that reinstalls packages for the new Python.
PipTransaction reinstalling(const CarryOver& carry_over, const Path& prefix);

}  // namespace provision

#pragma once

#include "packages/pip/transaction.hpp"
#include "packages/python/undo.hpp"

namespace provision {

UndoData undo_data_of(const PipTransaction& transaction);
// Returns the transaction of the step that had the effect, as far as its undo data tell it.
PipTransaction pip_transaction_of(const Effect& effect);
Inventory inventory_of(const PipTransaction& transaction, const host::FileView& files,
                       const User& user);
// Adds to a step a change for which no solver is asked.
void force_packages(Step& step, const PipTransaction& transaction, Solution solution,
                    Context& context);
// Has the packages that lost files come from where they came. The step is destructive if that gives
// another build, and an Error is thrown if it gives none.
void find_installed_builds(PipTransaction& transaction, const Solution& damaged, Step& step,
                           const Context& context);
// A step that is finished after a kill is held to the hashes that it had. Former versions have
// none.
void hold_to_hashes(PipTransaction& transaction, const Origin& origin, const Solution& solution);
// `effects` are those of a killed step on pip's packages.
void repair_pip_packages(const Effects& effects, Step& step, Context& context);

}  // namespace provision

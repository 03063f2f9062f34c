#pragma once

#include "packages/conda/transaction.hpp"
#include "packages/python/undo.hpp"

namespace provision {

UndoData undo_data_of(const CondaTransaction& transaction);
// Rebuilds the transaction of the step that had the effect, as far as its undo data allow.
CondaTransaction conda_transaction_of(const Effect& effect);
Inventory inventory_of(const CondaTransaction& transaction, const host::FileView& files);
// Adds to a step a change for which no solver is asked.
void force_packages(Step& step, const CondaTransaction& transaction, Solution solution,
                    Context& context);

// These two are for an effect on conda's package `python`.
PythonBuild python_in_state(const std::string& state);
bool changes_series(const Effect& effect);

// `inside` are the effects on what lies in the environment.
std::unique_ptr<Goal> environment_reversal(Effect environment, Effects inside);
// These two are given all the effects of a killed step.
void repair_conda_environment(const Effects& effects, Step& step, Context& context);
void repair_conda_packages(const Effects& effects, Step& step, Context& context);

}  // namespace provision

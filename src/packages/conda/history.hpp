#pragma once

#include "packages/conda/records.hpp"

// conda-meta/history. provision asks for each package of a solution by its exact build, and conda
// takes what its history asks for as binding in every later solve.
namespace provision {

// Whether someone else has run conda on the environment.
bool has_others_entries(std::string_view history);

// The packages that the history still holds to a build that provision's solver chose.
Strings held_by_history(std::string_view history);

// `history` with provision's entries asking only for what a recipe did, and only as far as
// `records` meet that. `specs` are those of the run that has just ended, if it had any.
std::string settled_history(std::string_view history, const Strings& specs,
                            const CondaRecords& records, const host::FileView& files);

}  // namespace provision

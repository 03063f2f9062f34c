#pragma once

#include "packages/conda/records.hpp"

// These functions edit conda-meta/history. provision asks for each package by its exact build, and
// conda would treat those requests as binding in every later solve.
namespace provision {

// Returns whether someone else has run conda on the environment.
bool has_others_entries(std::string_view history);

// Returns the packages that the history still pins to a build that provision's solver chose.
Strings held_by_history(std::string_view history);

// Returns `history` with provision's entries asking only for what a recipe did, and only as far as
// `records` meet that. `specs` are those of the run that has just ended, if it had any.
std::string settled_history(std::string_view history, const Strings& specs,
                            const CondaRecords& records, const host::FileView& files);

}  // namespace provision

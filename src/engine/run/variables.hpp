#pragma once

#include "engine/run/job.hpp"

namespace provision {

void perform(const EditVariable& edit, const Job& job);

// Throws an Error unless the registry has the value that the plan saw.
void require_as_planned(const EditVariable& edit, const Step& step, const Machine& machine);

}  // namespace provision

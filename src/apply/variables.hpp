#pragma once

#include "apply/job.hpp"

namespace provision::apply {

void perform(const EditVariable& edit, const Job& job);

// Throws an Error unless the registry has the value that the plan saw.
void require_as_planned(const EditVariable& edit, const Step& step,
                        const resources::Machine& machine);

}  // namespace provision::apply

#pragma once

#include "apply/job.hpp"

namespace provision::apply {

void perform(const CondaTransaction& transaction, const Solution& shown, const Job& job);
void perform(const PipTransaction& transaction, const Solution& shown, const Job& job);

}  // namespace provision::apply

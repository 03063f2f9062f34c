#pragma once

#include "apply/job.hpp"

namespace provision::apply {

void perform(const CondaTransaction& transaction, const ChangePackages& change, const Job& job);
void perform(const PipTransaction& transaction, const ChangePackages& change, const Job& job);

}  // namespace provision::apply

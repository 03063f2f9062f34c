#pragma once

#include "apply/job.hpp"

namespace provision::apply {

void perform(const BuildModule& build, const Job& job);

}  // namespace provision::apply

#pragma once

#include "app/verification.hpp"

namespace provision::cli {

// These do nothing without --junit. The first finds a place that cannot be written in good time.
void require_junit_place(const Options& options);
void write_junit(const Verification& verification, const Options& options, Console& console);

}  // namespace provision::cli

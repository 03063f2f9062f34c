#pragma once

#include "app/verification.hpp"

namespace provision::cli {

// Both do nothing without --junit. The first checks early that the file can be written.
void require_junit_place(const Options& options);
void write_junit(const Verification& verification, const Options& options, Console& console);

}  // namespace provision::cli

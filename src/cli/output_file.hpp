#pragma once

#include <string>

#include "util/limits.hpp"
#include "util/mode.hpp"

// These functions handle an output file that a flag names.
namespace provision::cli {

// Throws an Error unless the file can be written, so that this is known before the work is done.
void require_output_place(const std::string& flag, const std::string& name);
// Also throws an Error if the file holds anything but an earlier output of the same sort, as
// provision wrote it. `is_same` is given the first `limit` bytes.
void require_replaceable(const std::string& name, std::string_view sort,
                         bool (*is_same)(std::string_view text), const std::string& flag = "--out",
                         size_t limit = limits::k_plan_size.most);
// A new file gets `mode`.
void write_output(const std::string& name, std::string_view content, Mode mode);

}  // namespace provision::cli

#pragma once

#include <string>

#include "util/limits.hpp"
#include "util/mode.hpp"

// A file that a flag names for output.
namespace provision::cli {

// Throws an Error unless it can be written, so that this is known before the work is done.
void require_output_place(const std::string& flag, const std::string& name);
// The same, and unless what is there is empty or an earlier output of that sort, as provision wrote
// it. `is_same` is given the first `limit` bytes.
void require_replaceable(const std::string& name, std::string_view sort,
                         bool (*is_same)(std::string_view text), const std::string& flag = "--out",
                         size_t limit = limits::k_plan_size.most);
// A new file gets `mode`.
void write_output(const std::string& name, std::string_view content, Mode mode);

}  // namespace provision::cli

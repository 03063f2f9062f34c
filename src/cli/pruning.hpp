#pragma once

#include "cli/command.hpp"
#include "engine/ledger/tidying.hpp"

// `history --prune` and `cache --prune` share these functions.
namespace provision::cli {

int64_t days_since(int64_t time);
bool is_old_enough(const Stored& item, const Options& options);
// Returns the number of bytes that are freed, or that a dry run would free.
uint64_t prune_items(const std::vector<Stored>& items, const std::string& what,
                     const Options& options, Console& console,
                     const std::function<void()>& first = {});

}  // namespace provision::cli

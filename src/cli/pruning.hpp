#pragma once

#include "cli/command.hpp"
#include "engine/ledger/tidying.hpp"

// What `history --prune` and `cache --prune` share.
namespace provision::cli {

int64_t days_since(int64_t time);
bool is_old_enough(const Stored& item, const Options& options);
// Returns what is freed, or would be.
uint64_t prune_items(const std::vector<Stored>& items, const std::string& what,
                     const Options& options, Console& console,
                     const std::function<void()>& first = {});

}  // namespace provision::cli

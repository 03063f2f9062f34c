#include "cli/pruning.hpp"

#include <fmt/core.h>

#include <utility>

#include "cli/terminal.hpp"

namespace provision::cli {

int64_t days_since(int64_t time) {
  using namespace std::chrono;
  return floor<days>(system_clock::now() - system_clock::from_time_t(time)).count();
}

bool is_old_enough(const Stored& item, const Options& options) {
  return !options.older_than ||
         std::cmp_greater_equal(days_since(item.modified), *options.older_than);
}

uint64_t prune_items(const std::vector<Stored>& items, const std::string& what,
                     const Options& options, Console& console, const std::function<void()>& first) {
  const std::string size = format_size(bytes_of(items));
  if (items.empty() || options.dry_run) {
    console.result(
        {{items.empty() ? "There is nothing to prune."
                        : fmt::format("Without --dry-run, this deletes {}: {}.", what, size)}});
    return bytes_of(items);
  }
  require_consent(fmt::format("Delete {}, {}?", what, size), options, console);
  if (first) {
    first();
  }
  for (const auto& item : items) {
    host::Files().remove_tree(item.path);
  }
  console.result({{fmt::format("Deleted {}: {}.", what, size), Tone::good}});
  return bytes_of(items);
}

}  // namespace provision::cli

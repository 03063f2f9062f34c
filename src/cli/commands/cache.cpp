#include <chrono>
#include <utility>

#include "app/target.hpp"
#include "cli/command.hpp"
#include "cli/documents.hpp"
#include "cli/plan_text.hpp"
#include "cli/pruning.hpp"
#include "engine/ledger/tidying.hpp"
#include "engine/run/runs.hpp"
#include "packages/conda/records.hpp"

namespace provision::cli {

namespace {

Exit run_cache(const Options& options, Console& console) {
  Workspace workspace = Workspace::without_recipe(options, console.events());
  const Path folder = cache_directory(options, workspace.project().machine);
  const auto lock = options.prune && !options.dry_run
                        ? std::make_unique<RunLock>(workspace.services().state)
                        : nullptr;
  std::vector<Stored> items = cached_in(folder);
  std::erase_if(items, [&](const Stored& item) { return !is_old_enough(item, options); });
  if (options.prune) {
    const Machine& machine = workspace.project().machine;
    for (const auto& prefix : spare_linked_caches(items, workspace.ledger_file().ledger, machine)) {
      console.result({{"conda's cache stays, since the files of " + machine.shown(prefix) +
                           " are links into it.",
                       Tone::caution}});
    }
  }

  Json document{{"folder", folder.str()}, {"items", Json::array()}};
  std::vector<Strings> rows;
  for (const auto& item : items) {
    document["items"].push_back(
        {{"path", item.path.str()}, {"bytes", item.bytes}, {"modified", item.modified}});
    rows.push_back({format_size(item.bytes),
                    count_of(std::max<int64_t>(days_since(item.modified), 0), "day") + " old",
                    item.path.str()});
  }
  document["bytes"] = bytes_of(items);
  document["pruned"] = options.prune && !options.dry_run;
  console.result(table(rows, ""));
  if (options.prune) {
    prune_items(items, count_of(items.size(), "cached item"), options, console);
  } else {
    console.result({{items.empty() ? "The cache in " + folder.str() + " is empty."
                                   : format_size(bytes_of(items)) +
                                         " in all. `provision cache --prune` deletes it."}});
  }
  if (options.json) {
    console.document(finish(document));
  }
  return Exit::done;
}

void check_cache_flags(const Options& options) {
  refuse_if(options.older_than && !options.prune, "--older-than goes with --prune",
            "add that, or leave it out");
}

}  // namespace

Subcommand cache_command() {
  return {
      .name = "cache",
      .description = "List the downloads and indexes that are kept",
      .flags = joined({{switch_flag("--prune", "Delete them", &Options::prune), older_than_flag()},
                       picked(changing_flags(), {"--yes", "--dry-run"}),
                       picked(place_flags(), {"--cache-dir"})}),
      .examples = {{"cache --prune --older-than 30", "Delete those of over a month ago"}},
      .check = check_cache_flags,
      .run = run_cache};
}

}  // namespace provision::cli

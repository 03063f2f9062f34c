#include "packages/conda/links.hpp"

#include <set>

#include "packages/conda/records.hpp"
#include "packages/conda/undo.hpp"

namespace provision {
namespace {

std::set<Path> link_targets_in(const Path& prefix, const host::FileView& files) {
  std::set<Path> targets;
  for (const auto& entry : read_conda_records(files, prefix)) {
    for (const auto& file : first_conda_files(files, entry.second)) {
      if (const FileState state = files.inspect(prefix / file);
          Path::is_absolute(state.link_target)) {
        targets.emplace(state.link_target);
        break;
      }
    }
  }
  return targets;
}

}  // namespace

std::vector<Path> spare_linked_caches(std::vector<Stored>& cached, const Ledger& ledger,
                                      const Machine& machine) {
  std::set<Path> prefixes;
  for (const auto& holding : ledger.holdings) {
    if (holding.effect.subject == subjects::k_conda_package) {
      prefixes.insert(holding.effect.place);
    }
  }
  std::vector<Path> linked;
  for (const auto& prefix : prefixes) {
    const auto targets = link_targets_in(prefix, machine.files(machine.actor_for(prefix)));
    if (std::erase_if(cached, [&](const Stored& item) {
          return std::ranges::any_of(targets,
                                     [&](const Path& path) { return path.is_within(item.path); });
        }) > 0) {
      linked.push_back(prefix);
    }
  }
  return linked;
}

}  // namespace provision

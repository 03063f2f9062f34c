#include <fmt/core.h>

#include <set>

#include "fetch/entry_name.hpp"
#include "fetch/unpack.hpp"
#include "util/limits.hpp"

namespace provision::fetch {
namespace {

EntriesByName strip_names(const ArchiveIndex& index, size_t count) {
  EntriesByName entries;
  for (ArchiveEntry entry : index) {
    const Strings folders = folders_above(entry.name);
    if (folders.size() >= count) {
      entry.name.erase(0, count > 0 ? folders[count - 1].size() + 1 : 0);
      entries[entry.name] = entry;
    }
  }
  return entries;
}

// "lib/" and "./lib" are how people write "lib".
bool selects(const std::string& glob, const std::string& name) {
  const std::string tidy = tidy_name(glob);
  return matches_glob(tidy, name) || matches_glob(tidy + "/*", name);
}

bool any_selects(const Strings& globs, const std::string& name) {
  return std::ranges::any_of(globs, [&](const auto& glob) { return selects(glob, name); });
}

std::string describe_top(const EntriesByName& entries) {
  constexpr size_t k_most_shown = 8;
  std::set<std::string> names;
  for (const auto& [name, entry] : entries) {
    names.insert(printable(name.substr(0, name.find('/'))));
  }
  Strings shown(names.begin(), names.end());
  if (shown.size() > k_most_shown) {
    shown.resize(k_most_shown);
    shown.emplace_back("...");
  }
  return join(shown, ", ");
}

void require_matches(const Strings& include, const EntriesByName& entries) {
  Problems problems;
  for (const auto& glob : include) {
    if (std::ranges::none_of(entries, [&](const auto& e) { return selects(glob, e.first); })) {
      problems.add(fmt::format("'{}' matches nothing in the archive", glob),
                   "after 'strip', its names start with: " + describe_top(entries), {});
    }
  }
  problems.throw_if_any();
}

EntriesByName choose(const EntriesByName& entries, const ArchiveLayout& layout) {
  EntriesByName chosen;
  uint64_t implied_bytes = 0;
  for (const auto& [name, entry] : entries) {
    if ((!layout.include.empty() && !any_selects(layout.include, name)) ||
        any_selects(layout.exclude, name)) {
      continue;
    }
    chosen[name] = entry;
    for (const auto& folder : folders_above(name)) {
      const auto listed = entries.find(folder);
      const ArchiveEntry implied{
          .name = folder, .type = FileType::directory, .mode = k_folder_mode};
      if (chosen.try_emplace(folder, listed != entries.end() ? listed->second : implied).second) {
        implied_bytes += folder.size();
      }
    }
    // A few deep names can imply more folders than memory holds.
    limits::k_archive_entries.require(chosen.size(), "the archive, with its folders,");
    limits::k_entry_names.require(implied_bytes, "the length of all names in the archive");
  }
  return chosen;
}

}  // namespace

std::vector<PlacedEntry> place(const ArchiveIndex& index, const ArchiveLayout& layout) {
  if (index.empty()) {
    throw Error("the archive is empty");
  }
  const EntriesByName entries = strip_names(index, layout.strip);
  if (entries.empty()) {
    throw Error(fmt::format("'strip: {}' leaves nothing of the archive", layout.strip),
                "its names start with: " + describe_top(strip_names(index, 0)));
  }
  require_matches(layout.include, entries);
  const EntriesByName chosen = choose(entries, layout);
  if (chosen.empty()) {
    throw Error("'exclude' leaves nothing of the archive");
  }
  // Stripping can put the entries of one folder below a link from another.
  require_tree(chosen);
  if (layout.destination.is_windows()) {
    require_windows_names(strip_names(index, 0), chosen);
  }

  std::vector<PlacedEntry> placed;
  for (const auto& [name, entry] : chosen) {
    placed.push_back({layout.destination / name, entry});
    if (entry.type == FileType::regular) {
      placed.back().entry.mode =
          layout.mode.value_or(layout.is_private ? Mode{entry.mode.bits & 0700U} : entry.mode);
    }
    if (layout.destination.is_windows()) {  // A private mode would shut out the other users.
      placed.back().entry.mode = entry.type == FileType::directory ? k_folder_mode : k_file_mode;
    }
  }
  return placed;
}

}  // namespace provision::fetch

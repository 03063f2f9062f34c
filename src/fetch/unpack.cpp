#include "fetch/unpack.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "fetch/archive_reader.hpp"
#include "fetch/entry_name.hpp"
#include "fetch/survey.hpp"
#include "util/error.hpp"
#include "util/limits.hpp"

namespace provision::fetch {
namespace {

using Kind = Difference::Kind;
using FoundFiles = std::vector<const FoundFile*>;

[[noreturn]] void refuse_archive(const Path& archive, const ArchiveEntry& entry) {
  throw Error(fmt::format("'{}' in the archive {} is not what its index says",
                          printable(entry.name), archive.str()),
              "the archive has changed since it was read: run the same command again");
}

// These are the sources of data for the regular files that must be written.
struct Sources {
  std::map<size_t, FoundFiles> from_member;
  std::vector<std::pair<const FoundFile*, Path>> from_hard_link;
};

// A handed-over file is never a hard link, so that its owner's changes affect no other file.
Sources find_sources(const std::vector<FoundFile>& findings) {
  std::map<size_t, Path> holders;
  for (const auto& finding : findings) {
    if (finding.has_content) {
      holders.try_emplace(finding.placed->entry.data_member, finding.real_path);
    }
  }
  Sources sources;
  for (const auto& finding : findings) {
    const ArchiveEntry& entry = finding.placed->entry;
    if (entry.type != FileType::regular || !finding.difference || finding.has_content) {
      continue;
    }
    if (finding.is_handed_over ||
        holders.try_emplace(entry.data_member, finding.real_path).second) {
      sources.from_member[entry.data_member].push_back(&finding);
    } else {
      sources.from_hard_link.emplace_back(&finding, holders.at(entry.data_member));
    }
  }
  return sources;
}

class TreeWriter {
 public:
  TreeWriter(const Permissions& owner, const host::Files& files,
             const std::function<void(const Path&)>& before_change)
      : m_owner(owner), m_files(files), m_before_change(before_change) {}

  [[nodiscard]] bool has_changed() const { return m_has_changed; }

  void make_folder(const Path& path, Mode mode) {
    if (m_files.inspect(path).exists()) {
      return;
    }
    // Folders are made one by one, so that each is recorded. The parents belong to the acting user.
    Path above = path.root();
    for (const auto& part : path.parent().parts()) {
      above = above / part;
      if (!m_files.inspect(above).exists()) {
        record_intent(above);
        m_files.make_folders(above);
      }
    }
    record_intent(path);
    m_files.make_folders(path, {mode, m_owner.uid, m_owner.gid});
  }

  // Fixes everything but the data of regular files.
  void fix_in_place(const FoundFile& finding) {
    const ArchiveEntry& entry = finding.placed->entry;
    if (entry.type == FileType::directory) {
      make_folder(finding.real_path, entry.mode);
    } else if (entry.type == FileType::link) {
      record_intent(finding.real_path);
      m_files.make_link(finding.real_path, entry.link_target, permissions_for(entry, m_owner));
    } else if (finding.difference == Kind::permissions) {
      record_intent(finding.real_path);
      m_files.set_permissions(finding.real_path, permissions_for(entry, m_owner));
    }
  }

  void write_files(const Path& archive, const Spool* spool, const Sources& sources) {
    std::optional<ArchiveReader> reader;
    for (const auto& [number, targets] : sources.from_member) {
      if (spool != nullptr && spool->has(number)) {
        copy(targets, [&, member = number](const host::ByteSink& sink) {
          spool->stream(member, sink);
          return true;
        });
        continue;
      }
      if (!reader) {
        reader.emplace(archive);
      }
      auto member = reader->next();
      while (member && member->number < number) {
        member = reader->next();
      }
      if (!member || !copy_member(*reader, targets)) {
        refuse_archive(archive, targets.front()->placed->entry);
      }
    }
    for (const auto& [finding, holder] : sources.from_hard_link) {
      record_intent(finding->real_path);
      m_files.make_hard_link(finding->real_path, holder);
    }
  }

 private:
  void record_intent(const Path& path) {
    m_has_changed = true;
    if (m_before_change) {
      m_before_change(path);
    }
  }

  // Returns false, with nothing written, if the data is not that of the index.
  bool copy_member(ArchiveReader& reader, const FoundFiles& targets) {
    return copy(targets, [&](const host::ByteSink& sink) {
      Sha256Stream hash;
      reader.stream([&](std::string_view data) {
        hash.update(data);
        sink(data);
      });
      return hash.finish() == targets.front()->placed->entry.sha256;
    });
  }

  // `source` returns whether its data was right.
  bool copy(const FoundFiles& targets, const std::function<bool(const host::ByteSink&)>& source) {
    const ArchiveEntry& entry = targets.front()->placed->entry;
    std::vector<std::unique_ptr<host::AtomicFile>> copies;
    for (const FoundFile* target : targets) {
      record_intent(target->real_path);
      copies.push_back(m_files.begin_write(target->real_path, permissions_for(entry, m_owner)));
    }
    const bool is_right = source([&](std::string_view data) {
      for (const auto& copy : copies) {
        copy->write(data);
      }
    });
    for (size_t i = 0; i < copies.size() && is_right && entry.sha256; ++i) {
      copies[i]->commit(false, entry.modified);
      m_files.vouch_for(targets[i]->real_path, *entry.sha256, entry.modified);
    }
    return is_right;
  }

  const Permissions& m_owner;
  const host::Files& m_files;
  const std::function<void(const Path&)>& m_before_change;
  bool m_has_changed = false;
};

}  // namespace

void unpack(const Path& archive, const ArchiveIndex& index, const ArchiveLayout& layout,
            const Permissions& owner, const host::Files& files,
            const std::function<void(const Path&)>& before_change,
            std::shared_ptr<const Spool> spool) {
  const std::vector<PlacedEntry> entries = place(index, layout);
  const std::vector<FoundFile> findings = survey(entries, layout, owner, files);
  const Path destination = files.resolve(layout.destination);

  TreeWriter writer(owner, files, before_change);
  const auto fix_all = [&](FileType type) {
    for (const auto& finding : findings) {
      if (finding.difference && finding.placed->entry.type == type) {
        writer.fix_in_place(finding);
      }
    }
  };
  writer.make_folder(destination, k_folder_mode);
  fix_all(FileType::directory);
  fix_all(FileType::regular);
  writer.write_files(archive, spool.get(), find_sources(findings));
  spool.reset();
  // Links come last: by now every folder on a real path exists, and a link cannot replace one.
  fix_all(FileType::link);
  if (writer.has_changed()) {
    files.sync(destination);
  }
}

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

#include "fetch/survey.hpp"

#include <fmt/core.h>

#include <map>

#include "util/error.hpp"

namespace provision::fetch {
namespace {

using Kind = Difference::Kind;

[[noreturn]] void refuse(const Path& path, std::string_view reason) {
  throw Error(fmt::format("{} {}", printable(path.str()), reason),
              "move it away, or unpack to another place");
}

class Surveyor {
 public:
  Surveyor(const ArchiveLayout& layout, const Permissions& owner, const host::FileView& files)
      : m_layout(layout), m_owner(owner), m_files(files), m_top(files.resolve(layout.destination)) {
    const FileState state = files.inspect(m_top);
    if (state.exists() && state.type != FileType::directory) {
      refuse(layout.destination, "is not a folder, so nothing can be unpacked into it");
    }
    m_real_folders[layout.destination] = m_top;
  }

  FoundFile look_at(const PlacedEntry& placed) {
    FoundFile finding{.placed = &placed,
                      .real_path = real_folder(placed.path.parent()) / placed.path.name(),
                      .is_handed_over = includes(m_layout.handed_over, placed.path)};
    const FileState state = m_files.inspect(finding.real_path);
    if (placed.entry.type == FileType::directory) {
      look_at_folder(finding, state);
    } else if (!state.exists()) {
      finding.difference = Kind::missing;
    } else if (!finding.is_handed_over) {
      look_at_file(finding, state);
    }
    return finding;
  }

 private:
  [[nodiscard]] Path real_folder(const Path& folder) const {
    const auto known = m_real_folders.find(folder);
    return known != m_real_folders.end() ? known->second : m_files.resolve(folder);
  }

  void look_at_folder(FoundFile& finding, FileState state) {
    const Path& path = finding.placed->path;
    if (state.type == FileType::link) {
      finding.real_path = m_files.resolve(finding.real_path);
      if (!finding.real_path.is_within(m_top)) {
        refuse(path, fmt::format("is a link to {}, outside the destination {}",
                                 printable(finding.real_path.str()), m_layout.destination.str()));
      }
      state = m_files.inspect(finding.real_path);
    }
    if (!state.exists()) {
      finding.difference = Kind::missing;
    } else if (state.type != FileType::directory) {
      refuse(path, "is not a folder, but the archive has one there");
    }
    m_real_folders[path] = finding.real_path;
  }

  void look_at_file(FoundFile& finding, const FileState& state) const {
    const ArchiveEntry& entry = finding.placed->entry;
    if (state.type == FileType::directory || state.type == FileType::other) {
      refuse(finding.placed->path,
             fmt::format("is a {}, but the archive has a {} there",
                         state.type == FileType::directory ? "folder" : "special file",
                         entry.type == FileType::link ? "link" : "file"));
    }
    if (m_layout.keep_newer && state.type == FileType::regular && state.modified > entry.modified) {
      return;
    }
    if (!holds(finding.real_path, state, entry)) {
      finding.difference = Kind::content;
      return;
    }
    finding.has_content = entry.type == FileType::regular;
    if (!finding.real_path.is_windows() && !permissions_for(entry, m_owner).met_by(state)) {
      finding.difference = Kind::permissions;
    }
  }

  [[nodiscard]] bool holds(const Path& path, const FileState& state,
                           const ArchiveEntry& entry) const {
    if (state.type != entry.type) {
      return false;
    }
    if (entry.type == FileType::link) {
      return state.link_target == entry.link_target;
    }
    // A file that was made unreadable cannot be checked, but it can be replaced.
    const bool lost_read_access = (entry.mode.bits & ~state.mode.bits & 0400U) != 0;
    return state.size == entry.size && !lost_read_access && m_files.hash(path) == entry.sha256;
  }

  const ArchiveLayout& m_layout;
  const Permissions& m_owner;
  const host::FileView& m_files;
  Path m_top;
  std::map<Path, Path> m_real_folders;
};

}  // namespace

std::vector<FoundFile> survey(const std::vector<PlacedEntry>& entries, const ArchiveLayout& layout,
                              const Permissions& owner, const host::FileView& files) {
  Surveyor surveyor(layout, owner, files);
  std::vector<FoundFile> findings;
  findings.reserve(entries.size());
  for (const auto& placed : entries) {
    findings.push_back(surveyor.look_at(placed));
  }
  return findings;
}

Permissions permissions_for(const ArchiveEntry& entry, const Permissions& owner) {
  return {entry.type == FileType::link ? std::nullopt : std::optional(entry.mode), owner.uid,
          owner.gid};
}

std::vector<Difference> compare(const std::vector<PlacedEntry>& entries,
                                const ArchiveLayout& layout, const Permissions& owner,
                                const host::FileView& files) {
  std::vector<Difference> differences;
  for (const auto& finding : survey(entries, layout, owner, files)) {
    if (finding.difference && !finding.is_handed_over) {
      differences.push_back({*finding.placed, *finding.difference});
    }
  }
  return differences;
}

}  // namespace provision::fetch

#pragma once

#include <deque>

#include "engine/context.hpp"

// These functions handle files that have several names.
namespace provision {

// Returns whether `path` lies where a package manager shares files between its cache and
// environments.
bool is_among_packages(const Path& path, const host::FileView& files);

// Returns why a write to `path` must leave its other names with the old content, or empty text.
std::string why_links_split(const Path& path, const FileState& state, const User& writer,
                            const Context& context);

// Finds a name that a file still has, after it has lost another. No file system lists them, so this
// looks through the nearest folders, within the home or the same top-level folder.
class NameFinder {
 public:
  NameFinder(const Machine& machine, const User& user)
      : m_machine(machine), m_files(machine.files(user)) {}

  std::optional<Path> find(uint64_t inode, const Path& lost_name);
  // Notes that a file is about to come back under that name.
  void add(uint64_t inode, const Path& name) { m_names[inode] = name; }

 private:
  void look_in(const Path& folder, const Path& top, std::deque<Path>& waiting);

  const Machine& m_machine;
  const host::FileView& m_files;
  std::map<uint64_t, Path> m_names;
  std::set<Path> m_folders;  // These folders have been searched.
  size_t m_entries = 0;
};

// Plans the rest of each write into a file with hard links that a kill cut short.
void finish_overwrites(const Effects& unfinished, Step& step, Context& context);

}  // namespace provision

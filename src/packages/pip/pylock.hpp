#pragma once

#include "engine/tool_environment.hpp"
#include "packages/pip/outcome.hpp"
#include "packages/pip/settings.hpp"

namespace provision {

// These functions read and write pylock.toml, the format of PEP 751.

// This is one package of such a file.
struct PylockEntry {
  std::string name;
  std::string version;  // A folder may have none.
  std::string marker;
  std::string index;
  std::vector<ChosenFile> wheels;     // An installer prefers the first that suits.
  std::optional<ChosenFile> archive;  // This is its source archive.
  std::optional<PipRequirement> direct;
};

struct Pylock {
  std::string requires_python;
  Strings extras;
  Strings groups;
  Strings default_groups;
  std::vector<PylockEntry> packages;
};

// Relative paths start at `folder`. `name` is for messages.
Pylock read_pylock(const std::string& name, std::string_view text, const Path& folder);
// Returns the first of its files. If the package has `hashes`, the file has one of them.
ChosenFile best_file_of(const PylockEntry& entry, const std::map<std::string, Strings>& hashes);
// Returns a file that lists the `file` of each requirement's source, with mirrors and logins.
std::string pylock_of(const PipTransaction& transaction, const IndexSettings& settings,
                      ToolEnvironment& tools);

}  // namespace provision

#pragma once

#include <memory>

#include "engine/transaction.hpp"
#include "packages/pip/requirement.hpp"

namespace provision {

class WheelInstaller;
struct PinnedSet;

// This is where pip took a package from.
struct PipSource {
  std::string index;  // It is empty for pip's own choice.
  Strings extra_indexes;
  Strings find_links;
  Strings options;
  Strings
      direct;  // These are pip's arguments for one that came from a file, a folder or a repository.
  // It lists what the user's settings named too, so today's settings may add nothing to it.
  bool is_complete = false;
  // If this is set, it is the address of the very wheel or source archive.
  std::string file;
  std::string sha256;
  bool is_pinned = false;  // A project has asked for it.

  bool operator==(const PipSource&) const = default;
};

// A CPython, as far as its folders and wheels depend on it.
struct PythonBuild {
  std::string version;
  bool free_threaded = false;
};

struct PipTransaction {
  Path python;
  Strings requirements;
  std::string index;
  bool user_site = false;
  bool absent = false;
  Strings extra_indexes;
  Strings find_links;  // These are addresses.
  Strings constraints;
  Strings options;
  std::map<std::string, Strings> hashes;  // The key is the project.
  // This holds what the other pip steps of its environment ask for. The earlier ones have run by
  // then.
  Strings earlier_pins;
  Strings later_pins;
  Strings breaks;  // These are the packages outside the recipe that the plan showed it to break.
  std::map<std::string, PipSource> sources;  // It lists only packages that come from elsewhere.
  std::vector<Path> backed_up;               // It deletes or overwrites this work of the user's.
  std::shared_ptr<const WheelInstaller> installer;  // It is null for pip itself.
  std::vector<PipRequirement>
      direct;  // These requirements give an address, and are not in `requirements`.
  bool has_complete_source = false;         // Its indexes are those of a complete PipSource.
  std::shared_ptr<const PinnedSet> pinned;  // If it is set, it stands in for a solver.
  std::optional<Path> directory;  // The installer runs in this project, and heeds its settings.
  bool installs_files = false;    // Each requirement is installed from the `file` of its source.

  operator Transaction() const;  // NOLINT(google-explicit-constructor): it is one.
};

}  // namespace provision

#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "util/error.hpp"
#include "util/path.hpp"
#include "util/version_range.hpp"
#include "fetch/download.hpp"

namespace provision {

struct PackageChange {
  std::string name;
  std::string from;   // Empty if it is added.
  std::string to;     // Empty if it is removed.
  std::string build;  // conda's, of `to`.
  bool lowers = false;

  [[nodiscard]] bool removes() const { return to.empty(); }
  bool operator==(const PackageChange&) const = default;
};

// What a solver answered.
struct Solution {
  std::vector<PackageChange> changes;  // Sorted by name.
  uint64_t download_bytes = 0;
  std::optional<uint64_t> disk_bytes;  // If the solver knows.
  bool is_prebuilt = false;            // pip has found a wheel for each.
};

// The packages of a GPU driver work together only if they all are of one release.
struct DriverRelease {
  VersionRange range;
  // Globs on the packages whose version is the release.
  Strings module;
  Strings libraries;
  Strings others;               // Such as Fabric Manager.
  std::string pinning_package;  // It keeps later upgrades on the branch, where it is offered.
  bool newest = false;          // The installed release gives way to a newer one.
};

// The one kernel that a package is built for.
struct TargetKernel {
  std::string release;
  std::string package;  // The one that brings newer kernels.
};

struct PackageRequest {
  std::string name;
  std::string version;           // A range; empty for any.
  std::optional<Download> file;  // A .deb or .rpm.
  std::optional<bool> hold;
  bool absent = false;
  Strings spared;      // Globs on what a glob leaves, with all that it depends on.
  Strings set;         // Globs on the packages that belong with it: held, and replaced, as one.
  Strings never;       // Globs on what must not be installed with it, not even as a dependency.
  std::string module;  // dnf's NAME:STREAM.
  Strings held_sets;   // Other resources' held sets, which what it brings may join.
  bool is_driver = false;
  bool allow_downgrade = false;
  bool only_upgrade = false;
  bool automatic = false;  // apt is to count it as a mere dependency.
  Position position;
  std::string component;  // Of the stack.
  std::optional<DriverRelease> driver_release;
  std::optional<TargetKernel> for_kernel;
};

// Requests share a transaction only where these agree.
struct PackageOptions {
  std::string release;
  std::optional<bool> recommends;
  bool start_services = true;
  bool purge = false;
  bool autoremove = false;
  bool files_only = false;  // No repository is read.
};

struct PackageTransaction {
  std::vector<PackageRequest> requests;
  PackageOptions options;
};

// The conda packages that provision takes micromamba from.
struct Micromamba {
  Download program;
  std::optional<Download> runtime;  // Visual C++'s, which a new Windows lacks.
};

struct CondaTool {
  Path program;
  Path root;                              // Its base environment, or root prefix.
  bool is_mamba = false;                  // micromamba or mamba 2, as against conda.
  std::optional<Micromamba> bootstrap;    // Set for the micromamba that provision installs.
  std::vector<Path> environment_folders;  // Empty until they are needed.
};

// Where pip took a package from.
struct PipSource {
  std::string index;  // Empty for pip's own choice.
  Strings extra_indexes;
  Strings find_links;
  Strings options;
  Strings direct;  // pip's arguments for one that came from a file, a folder or a repository.

  bool operator==(const PipSource&) const = default;
};

// A CPython, as far as its folders and wheels depend on it.
struct PythonBuild {
  std::string version;
  bool free_threaded = false;
};

// What becomes of pip's packages when conda changes the series of Python. Those that run on the
// new Python as they are move to its folder, and are not listed here.
struct CarryOver {
  PythonBuild from;
  PythonBuild to;
  Strings dropped;                           // Built for the old Python.
  Solution reinstalled;                      // Those of them that come back as the same version.
  std::map<std::string, PipSource> sources;  // Of those, by name.
  Strings added;                             // Requirements that hold only on the new Python.
};

struct CondaTransaction {
  CondaTool tool;
  Path prefix;
  Strings channels;
  Strings specs;
  std::string cuda;
  std::optional<CarryOver> carry_over;
  std::vector<Path> backed_up;  // The user's work, which this deletes or overwrites.
};

struct PipTransaction {
  Path python;
  Strings requirements;
  std::string index;
  bool user_site = false;
  bool absent = false;
  Strings extra_indexes;
  Strings find_links;  // Addresses.
  Strings constraints;
  Strings options;
  std::map<std::string, Strings> hashes;  // By project.
  // What the other pip steps of its environment ask for. The earlier ones have run by then.
  Strings earlier_pins;
  Strings later_pins;
  Strings breaks;  // The packages outside the recipe that the plan showed it to break.
  std::map<std::string, PipSource> sources;  // Of the packages that come from elsewhere.
  std::vector<Path> backed_up;               // The user's work, which this deletes or overwrites.
};

using AnyTransaction = std::variant<PackageTransaction, CondaTransaction, PipTransaction>;

}  // namespace provision

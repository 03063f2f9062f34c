#pragma once

#include "engine/transaction.hpp"
#include "fetch/download.hpp"
#include "util/version_range.hpp"

namespace provision {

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

}  // namespace provision

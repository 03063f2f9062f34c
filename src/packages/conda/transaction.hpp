#pragma once

#include "engine/lock.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

struct CondaTool {
  Path program;
  Path root;                              // Its base environment, or root prefix.
  bool is_mamba = false;                  // micromamba or mamba 2, as against conda.
  std::optional<Micromamba> bootstrap;    // Set for the micromamba that provision installs.
  std::vector<Path> environment_folders;  // Empty until they are needed.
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

  operator Transaction() const;  // NOLINT(google-explicit-constructor): it is one.
};

}  // namespace provision

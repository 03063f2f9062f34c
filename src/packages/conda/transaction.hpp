#pragma once

#include "engine/lock.hpp"
#include "packages/pip/transaction.hpp"

namespace provision {

struct CondaTool {
  Path program;
  Path root;              // This is its base environment, or root prefix.
  bool is_mamba = false;  // It is true for micromamba and mamba 2, and false for conda.
  std::optional<Bootstrap> bootstrap;     // It is set if provision installs this micromamba.
  std::vector<Path> environment_folders;  // It is empty until they are needed.
};

// A CarryOver says what becomes of pip's packages when conda changes the series of Python. Those
// that run unchanged on the new Python move to its folder, and are not listed here.
struct CarryOver {
  PythonBuild from;
  PythonBuild to;
  Strings dropped;                           // These were built for the old Python.
  Solution reinstalled;                      // These dropped ones come back as the same version.
  std::map<std::string, PipSource> sources;  // These are their sources, by name.
  Strings added;                             // These requirements apply only on the new Python.
};

struct CondaTransaction {
  CondaTool tool;
  Path prefix;
  Strings channels;
  Strings specs;
  std::string cuda;
  std::optional<CarryOver> carry_over;
  // These are the user's files that the transaction deletes or overwrites.
  std::vector<Path> backed_up;
  bool serves_venvs = false;  // It only holds their Python, and may be passed over for another.

  operator Transaction() const;  // NOLINT(google-explicit-constructor): it is one.
};

}  // namespace provision

#pragma once

#include "engine/effect.hpp"
#include "engine/kind.hpp"

namespace provision {

Kind conda_env_kind();
Kind package_kind();
Kind pip_kind();
Kind pixi_env_kind();
Kind repository_kind();
Kind venv_kind();

}  // namespace provision

// Package managers change these.
namespace provision::subjects {

// The next three have the name of a system package as their `name`.
// A state is its version. `detail` is the hash of its file, if it came from one.
extern const Subject* const k_package;
// The state is k_on while the package is held.
extern const Subject* const k_hold;
// The state is k_on while apt counts the package as a mere dependency.
extern const Subject* const k_automatic;
// `place` is the prefix, and the state is k_on.
extern const Subject* const k_conda_env;
// `place` is the prefix, and a state is "VERSION BUILD". `detail` is its former channel.
extern const Subject* const k_conda_package;
// `place` is the interpreter, and a state is the version. If the former one came from no index,
// `detail` has pip's arguments for it, a line each.
extern const Subject* const k_pip_package;

}  // namespace provision::subjects

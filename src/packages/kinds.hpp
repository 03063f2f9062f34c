#pragma once

#include "engine/kind.hpp"

namespace provision {

Kind conda_env_kind();
Kind package_kind();
Kind pip_kind();
Kind repository_kind();
Kind venv_kind();

}  // namespace provision

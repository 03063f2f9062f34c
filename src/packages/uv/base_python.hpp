#pragma once

#include "engine/kind.hpp"
#include "packages/uv/venv.hpp"

namespace provision {

// Where the Python of a virtual environment comes from.
struct BasePython {
  std::optional<Path> program;  // It is unset if uv is to download one.
  std::string origin;           // It is "system", "conda" or "uv".
  Path downloads_to;            // uv keeps such a Python here.
  std::string passed_over;      // Why conda-forge could not serve, if it was tried.
  bool is_named = false;        // The recipe allows no other origin.

  // Returns whether `venv` may stay, since it has that `version` from an origin that the recipe
  // allows.
  [[nodiscard]] bool suits(const Venv& venv, const std::string& version) const;
};

// Takes the system's Python if that is of the wanted series, or else conda-forge's. Adds the goals
// that install that one. If they cannot be planned, they leave the choice to uv.
std::shared_ptr<const BasePython> choose_base_python(const Resource& resource, const Path& prefix,
                                                     Setting& setting, Goals& goals);

}  // namespace provision

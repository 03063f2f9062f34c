#pragma once

#include "engine/package_manager.hpp"
#include "packages/uv/program.hpp"

namespace provision {

// This makes a virtual environment.
struct VenvTransaction {
  std::shared_ptr<Uv> uv;
  Path prefix;
  std::string python;         // It is a series or a release.
  std::optional<Path> base;   // It is unset if uv is to download a Python.
  Path downloads_to;          // uv keeps such a Python here.
  std::optional<Path> aside;  // The environment that is there now is moved here.
  // The steps that solve ahead of it share this Python of its copy.
  std::shared_ptr<std::optional<Path>> trial = std::make_shared<std::optional<Path>>();

  operator Transaction() const;  // NOLINT(google-explicit-constructor): it is one.
};

Strings venv_arguments(const VenvTransaction& transaction);
// Finds or fetches uv, and says in a few words which one that is.
std::string describe_uv(const VenvTransaction& transaction, const User& user,
                        const Context& context);
// If an earlier step is to make the environment of `python`, makes a copy of that in the cache.
std::optional<Path> trial_of_planned_venv(const Path& python, const User& user,
                                          const Context& context);

}  // namespace provision

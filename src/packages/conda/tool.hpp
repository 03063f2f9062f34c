#pragma once

#include "engine/kind.hpp"
#include "packages/conda/settings.hpp"
#include "packages/conda/transaction.hpp"

namespace provision {

// The path is relative to ~/.config/fish.
inline constexpr std::string_view k_fish_init = "conf.d/provision-conda.fish";

// Returns the conda, mamba or micromamba that `user` has, else the micromamba that provision
// installs. It only reads files, and gives the same answer inside an activated shell and outside.
CondaTool& conda_tool_for(const User& user, Setting& setting);
// Does the same with no recipe, and returns nothing if the user has no such tool.
std::optional<CondaTool> installed_conda_tool(const User& user, const Machine& machine);

// Returns the archives that put provision's own micromamba at `program`.
std::vector<Unpack> bootstrap_archives(const Bootstrap& micromamba, const Path& program);

// Returns where an environment is, or will be. `env` is a name or a path.
Path conda_prefix(const Value& env, const Resource& resource, Setting& setting);
bool is_conda_environment(const host::FileView& files, const Path& prefix);
// Returns whether its owner has marked it as not to be changed, as conda's CEP 22 describes.
bool is_frozen(const host::FileView& files, const Path& prefix);
// Throws an Error for a frozen environment, since mamba would ignore the mark.
void require_unfrozen(const host::FileView& files, const Path& prefix, const Machine& machine);
// Returns an environment's interpreter: bin/python, or python.exe.
Path python_of(const Path& prefix);
// Returns the environment that an interpreter belongs to.
Path prefix_of(const Path& python);
Claim conda_claim(const Path& prefix);
// Returns the names of the environments in a folder.
Strings environments_in(const Path& folder, const host::FileView& files);
// Throws an Error unless the environment exists or the recipe makes it.
void require_conda_environment(const Path& prefix, const Value& env, const Setting& setting);

// Returns the line that makes `conda activate` or `micromamba activate` work in bash, zsh or fish.
std::string shell_hook(const CondaTool& tool, const std::string& shell);
// Returns whether a start-up file has the block of `conda init` or `micromamba shell init`.
bool has_own_conda_block(std::string_view text);

}  // namespace provision

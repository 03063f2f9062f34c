#include "engine/files/privacy.hpp"

#include <fmt/core.h>

#include <array>

#include "fetch/url.hpp"
#include "util/redact.hpp"

namespace provision {
namespace {

bool receives_secret(const WriteFile& desired) {
  if (const auto* edits = std::get_if<BlockEdits>(&desired.content)) {
    return std::ranges::any_of(edits->blocks, [&](const Block& block) {
      return holds_secret(block.content.value_or(""));
    });
  }
  const auto* text = std::get_if<std::string>(&desired.content);
  return text != nullptr && holds_secret(*text);
}

// Returns whether the file does its job only if every user can read it.
bool is_for_everyone(const Path& path, const Step& step, const Machine& machine) {
  constexpr std::array k_read_at_login{"/etc/profile",     "/etc/profile.d", "/etc/environment",
                                       "/etc/bash.bashrc", "/etc/bashrc",    "/etc/zsh",
                                       "/etc/zshenv",      "/etc/zshrc",     "/etc/fish"};
  constexpr std::array k_system_folders{"/etc", "/usr"};
  const auto holds_it = [&](const char* folder) { return path.is_within(Path(folder)); };
  const bool serves_users = step.readers == Readers::all_users;
  const bool is_systems = step.user.is_root() || std::ranges::any_of(k_system_folders, holds_it);
  return !machine.is_in_home(path) &&
         (std::ranges::any_of(k_read_at_login, holds_it) || (serves_users && is_systems));
}

}  // namespace

std::optional<Mode> private_mode_for(const WriteFile& desired, const FileState& state,
                                     bool is_written, const Step& step, const Machine& machine) {
  if (desired.attributes.mode || step.takes_back || machine.facts.is_windows()) {
    return std::nullopt;
  }
  const bool is_secret = receives_secret(desired);
  if (!is_secret && !desired.is_private) {
    return std::nullopt;
  }
  const uint32_t owners_bits = (state.exists() ? state.mode : k_private_file_mode).bits & 0700U;
  const Mode private_mode{owners_bits | (desired.is_program ? 0100U : 0U)};
  const bool is_own = machine.user && state.uid == machine.user->uid &&
                      (machine.is_in_home(desired.path) || !machine.user->is_root());
  if (step.readers == Readers::root_only ||
      (state.exists() ? is_own : !is_for_everyone(desired.path, step, machine))) {
    return private_mode;
  }
  if (state.exists() && !state.mode.is_public()) {
    return state.mode;  // Someone has already chosen who reads it.
  }
  if (!is_secret && !is_written) {
    return std::nullopt;
  }
  throw Error(fmt::format("{} would {}, and other users must be able to read it",
                          machine.shown(desired.path),
                          is_secret ? "hold a secret" : "be a copy of a private file"),
              "give a `mode`: 0600 keeps it from them, and 0644 lets everyone read it");
}

bool is_private_source(const Download& download) {
  const auto local = fetch::local_path_of(download.url);
  const FileState source = local ? host::Files().follow(*local) : FileState{};
  return source.exists() && !source.mode.is_public();
}

// A download's mode often comes from a umask, so it does not count for software that is meant for
// all users, such as cuDNN.
bool is_private_archive(const Resource& resource, const Unpack& unpack) {
  const Path& folder = unpack.layout.destination;
  if (unpack.layout.mode || folder.is_windows() || !resource.component.empty()) {
    return false;
  }
  return !folder.is_within(Path("/usr")) && !folder.is_within(Path("/opt")) &&
         is_private_source(unpack.archive);
}

Mode implied_folder_mode(const Path& folder) {
  const bool holds_keys = folder.name() == ".ssh" || folder.name() == ".gnupg";
  return holds_keys ? k_private_folder_mode : k_folder_mode;
}

}  // namespace provision

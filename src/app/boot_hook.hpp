#pragma once

#include <memory>

#include "engine/context.hpp"

namespace provision {

// The system's way to reboot, and to start a program once afterwards.
class BootHook {
 public:
  virtual ~BootHook() = default;

  // For what the next boot needs. Not the state folder: what lies here runs with all rights, and
  // --state-dir may be a user's.
  [[nodiscard]] virtual Path folder() const = 0;
  [[nodiscard]] Path record() const { return folder() / "run.json"; }
  [[nodiscard]] virtual Path program() const = 0;
  // The mode for something there that would usually have `mode`.
  [[nodiscard]] virtual Mode guarded(Mode mode) const = 0;

  // Throws an Error unless this user can use it on this machine.
  virtual void require_means(const Machine& machine) const = 0;
  virtual void arm() const = 0;
  [[nodiscard]] virtual Strings reboot_command() const = 0;
  // No later boot starts the program.
  virtual void disarm() const = 0;
  // Also the folder.
  virtual void remove() const = 0;
};

std::unique_ptr<BootHook> systemd_hook();
std::unique_ptr<BootHook> run_once_hook();

}  // namespace provision

#pragma once

#include <memory>

#include "engine/context.hpp"

namespace provision {

// A BootHook is a system's way to reboot, and to start a program once afterwards.
class BootHook {
 public:
  virtual ~BootHook() = default;

  // This folder holds what the next boot needs. It is not the state folder, because its contents
  // run with full rights and --state-dir may belong to a user.
  [[nodiscard]] virtual Path folder() const = 0;
  [[nodiscard]] Path record() const { return folder() / "run.json"; }
  [[nodiscard]] virtual Path program() const = 0;
  // Returns the mode to use in that folder, in place of the usual `mode`.
  [[nodiscard]] virtual Mode guarded(Mode mode) const = 0;

  // Throws an Error unless this user can use the hook on this machine.
  virtual void require_means(const Machine& machine) const = 0;
  virtual void arm() const = 0;
  [[nodiscard]] virtual Strings reboot_command() const = 0;
  // After this call, no later boot starts the program.
  virtual void disarm() const = 0;
  // Disarms the hook, and deletes its folder too.
  virtual void remove() const = 0;
};

std::unique_ptr<BootHook> systemd_hook();
std::unique_ptr<BootHook> run_once_hook();

}  // namespace provision

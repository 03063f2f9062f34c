#pragma once

#include "packages/dnf/output.hpp"
#include "packages/dnf/setup.hpp"

namespace provision {

// What dnf or yum is told to do in one transaction. More than one verb takes its shell.
struct RpmOrder {
  Strings streams;
  Strings list;
  Strings install;
  Strings downgrade;  // yum's; dnf installs whatever version it is given.
  Strings remove;
  Strings excluded;
  Strings reinstall;

  [[nodiscard]] Strings command(const RpmTool& tool, RpmRun run) const;
  // The lines for the shell; empty if the command says all.
  [[nodiscard]] Strings script(const RpmTool& tool) const;
  // Writes the script, for a real run too, and runs the command as a trial.
  CommandResult try_out(const Services& services) const;
};

// dnf's exit code does not tell whether a trial has failed.
CommandResult as_failure(CommandResult result);

// What the repositories offer once `streams` are enabled, the newest first.
std::vector<RpmBuild> list_rpm_offers(const Strings& names, const Strings& streams,
                                      const Services& services);

}  // namespace provision

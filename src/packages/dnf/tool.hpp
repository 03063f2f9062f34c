#pragma once

#include "engine/tool_environment.hpp"

namespace provision {

// dnf 4 or yum 3, and where it keeps things.
struct RpmTool {
  std::string name;
  Path configuration;
  Path plugin_folder;  // Of the plug-ins' configuration.
  Path state_folder;
  Path pid_file;  // Names the process that is changing packages.
  std::string lock_plugin;

  [[nodiscard]] bool is_dnf() const { return name == "dnf"; }
};

RpmTool rpm_tool(const Facts& facts);
bool is_read_by_rpm(const Path& path);

// An rpm, dnf or yum command that answers in English.
Command rpm_command(Strings arguments, ToolEnvironment& tools);
// Runs such a command, which only looks.
CommandResult probe_rpm(Strings arguments, ToolEnvironment& tools);

}  // namespace provision

#pragma once

#include "engine/context.hpp"
#include "kinds/cdi/engine_config.hpp"
#include "util/version.hpp"

namespace provision {

struct ContainerEngine {
  std::string name;  // Its unit has this name too.
  std::string program;
  const EngineConfig* config = nullptr;  // It is null if there is nothing to set.
};

const std::vector<ContainerEngine>& container_engines();
// Throws an Error for a name that is not among them.
const ContainerEngine& container_engine(const std::string& name);

// Returns nothing if the engine is not installed, or no program may run.
std::optional<Version> installed_version(const ContainerEngine& engine, const Step& step,
                                         const Context& context);
bool is_before(const Version& version, const std::string& release);

bool is_engine_running(const ContainerEngine& engine, const Step& step, const Context& context);
// Makes a running engine read its file again, in the gentlest way that gives it the new settings.
// The step is destructive if that stops containers.
void add_engine_reload(const ContainerEngine& engine, bool turns_cdi_on, Step& step,
                       const Context& context);

// Throws an Error if a file that containerd imports overrides the setting in its own.
void require_no_override(const ContainerEngine& engine, const Step& step, const Context& context);

}  // namespace provision

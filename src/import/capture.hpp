#pragma once

#include "catalog/catalog.hpp"
#include "engine/kind.hpp"
#include "fetch/network.hpp"
#include "import/draft.hpp"

namespace provision::draft {

// A checker returns what `check` would report for a draft on this machine.
using Checker = std::function<Strings(const Draft&)>;

// Describes the stack that is installed. `env` is an environment's name or folder; without it, the
// active one counts, or else each that holds a framework. A mirror's address is written as the one
// that it stands for.
Draft capture(const std::string& env, const std::string& name, Setting setting,
              const Network& network, const stack::Catalog& catalog, const Checker& check);

// Describes the conda environment or interpreter at `python`, and adds notes to `draft`.
Environment capture_python(const Path& python, Setting& setting, const Network& network,
                           const stack::Catalog& catalog, Draft& draft);

}  // namespace provision::draft

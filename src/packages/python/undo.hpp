#pragma once

#include "engine/undo/parts.hpp"
#include "packages/kinds.hpp"
#include "packages/python/kept_packages.hpp"

// This is what undoing conda's and pip's packages has in common.
namespace provision {

// Returns each package's state by its name, as effects spell it.
using Inventory = std::map<std::string, std::string>;

// The result is empty if the package is not there.
std::string state_in(const Inventory& inventory, const std::string& name);
PackageChange change_between(const Effect& effect, const std::string& from, const std::string& to);
// Adds to a step a change for which no solver is asked. It writes in `folder`.
void add_forced(Step& step, ChangePackages change, const Path& folder, Context& context);

// Takes back changes to the packages of one environment.
class PackagesReversal : public Goal {
 public:
  PackagesReversal(Effects effects, Manner manner)
      : m_effects(std::move(effects)), m_manner(manner) {}

 protected:
  [[nodiscard]] const Effects& effects() const { return m_effects; }
  [[nodiscard]] Manner manner() const { return m_manner; }
  [[nodiscard]] const Effect& effect_on(const std::string& name) const {
    return *std::ranges::find(m_effects, name, &Effect::name);
  }

  // Adds the findings. Returns the packages that someone has given another version since.
  Strings describe(const WayBack& way, const Inventory& now, Step& step, Context& context) const;

 private:
  Effects m_effects;
  Manner m_manner;
};

}  // namespace provision

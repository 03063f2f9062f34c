#pragma once

#include "engine/ledger/ledger.hpp"
#include "engine/step.hpp"
#include "engine/undo/reversal.hpp"

// Compares what recipes own with what a recipe names now.
namespace provision {

// This holds the things that one recipe wants to have.
class WantedThings {
 public:
  // What the `standing` components of its stack once made counts as named.
  WantedThings(Named named, Strings standing, const Ledger& ledger, const Services& services);

  [[nodiscard]] bool names(const Effect& effect) const;
  // Unlike names(), this also counts anything in a folder whose contents are not known yet.
  [[nodiscard]] bool may_name(const Effect& effect) const;
  [[nodiscard]] bool asks_for(const Effect& effect) const;
  [[nodiscard]] const Strings& packages() const { return m_named.packages; }
  [[nodiscard]] const Strings& held_packages() const { return m_named.held; }
  // Returns whether it names that path, or one below it.
  [[nodiscard]] bool has_place(const Path& place) const;
  // Gives the system's packages that match some globs, with all that they depend on.
  using DependencyReader = std::set<std::string> (*)(const Strings&, const Services&);
  [[nodiscard]] bool needs_package(const std::string& name, DependencyReader read) const;

 private:
  Named m_named;
  Strings m_standing;
  std::set<Path> m_folders;  // These are the ancestors of the named paths.
  const Services& m_services;
  mutable std::optional<std::set<std::string>> m_packages;
};

// Returns what only `recipes` own and `wanted_things` leaves out.
Reversal leftovers_of(const Ledger& ledger, const Strings& recipes,
                      const WantedThings& wanted_things);
// Marks each effect on a file that ever got a secret. Only the run that wrote the secret knew it,
// and a diff also shows the lines around a change.
Effects with_secrets_marked(Effects effects, const Ledger& ledger);
// Hides the lines that a diff quotes of a file into which an earlier run wrote a secret.
void hide_former_secrets(std::vector<Step>& steps, const Ledger& ledger);
Strings recipes_in(const Ledger& ledger);
// Returns the other recipes that share a thing in `among`, or without that, any with `recipe`.
Strings sharers_of(const Ledger& ledger, const std::string& recipe,
                   const std::optional<Effects>& among);

// Makes `recipe` an owner of what it names, and takes it off shared things that it no longer names.
// Returns whether anything changed.
bool share(Ledger& ledger, const std::string& recipe, const WantedThings& wanted_things,
           RunNumber run);
// `recipe` gives up what could not be pruned. It keeps packages, which may become unneeded later.
void give_up_leftovers(Ledger& ledger, const std::string& recipe, const WantedThings& wanted_things,
                       RunNumber run);
void give_up_all(Ledger& ledger, const std::string& recipe, RunNumber run);

// Returns a warning for each file, link or block that `steps` change while another recipe owns it.
// The `replaced` recipes do not count, since they own nothing afterwards.
Strings conflicts_with_other_recipes(const std::vector<Step>& steps, const Ledger& ledger,
                                     const std::string& recipe, const Strings& replaced);

}  // namespace provision

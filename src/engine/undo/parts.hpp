#pragma once

#include "engine/undo/reversal.hpp"

// What each sort of effect needs to be taken back.
namespace provision {

// A path, with the blocks in it that were changed.
struct ChangedPath {
  Path place;
  std::optional<Effect> whole;
  Effects blocks;
};

std::unique_ptr<Goal> paths_reversal(std::vector<ChangedPath> paths, const Origin& origin,
                                     Manner manner);
// Null if there is nothing to do.
std::unique_ptr<Goal> packages_reversal(const Effects& effects, const Reversal& reversal,
                                        const Services& services, Depth depth,
                                        Strings& unrecoverable);
// `inside` are the effects on what lies in the environment.
std::unique_ptr<Goal> environment_reversal(Effect environment, Effects inside);
// Of one conda environment, or of one Python. `all` are the effects that the run takes back.
std::unique_ptr<Goal> python_reversal(Effects effects, Manner manner, const Effects& all = {});
// In sets that are about to be taken back in their order, puts an environment's former Python
// before the pip packages that were built for it.
void put_pythons_first(std::vector<Effects>& sets);
std::unique_ptr<Goal> variables_reversal(const Effects& effects);

// Null if there is nothing to fix.
std::unique_ptr<Goal> dpkg_repair(const Effects& unfinished_effects, const Services& services);

// False if the thing is known to be as it was before, but perhaps for its attributes.
bool may_differ(const Effect& effect);
const User& actor_of(const Origin& origin, const Machine& machine);
// Makes the step destructive, as it overwrites a change that was not provision's.
void note_later_change(Step& step, const std::string& what);
// The backup that a state names, if it is there and whole.
std::optional<Backup> backup_of(const std::string& digest, const StateFolder& state);
// The same as text. It adds a warning about `what` if there is none.
std::optional<std::string> former_text(const std::string& digest, const std::string& what,
                                       Context& context);
// The state of a block or a variable.
std::string state_of(const std::optional<std::string>& text);

// These two find in an effect what its step's transaction was, and the next two put it there.
CondaTransaction conda_transaction_of(const Effect& effect);
PipTransaction pip_transaction_of(const Effect& effect);
std::map<std::string, Strings> means_of(const CondaTransaction& transaction);
std::map<std::string, Strings> means_of(const PipTransaction& transaction);

// Of the system's packages, the journal keeps which belong to a driver.
std::map<std::string, Strings> means_of(const PackageTransaction& transaction);
bool is_of_driver(const Effect& effect);

// Each package's state by its name, as effects spell it.
using Inventory = std::map<std::string, std::string>;
Inventory inventory_of(const CondaTransaction& transaction, const host::FileView& files);
Inventory inventory_of(const PipTransaction& transaction, const host::FileView& files,
                       const User& user);
std::string state_in(const Inventory& inventory, const std::string& name);
// A step that is finished after a kill is held to the hashes that it had. Former versions have
// none.
void hold_to_hashes(PipTransaction& transaction, const Origin& origin, const Solution& solution);
// Adds to a step a change for which no solver is asked.
void force_packages(Step& step, const CondaTransaction& transaction, Solution solution,
                    Context& context);
void force_packages(Step& step, const PipTransaction& transaction, Solution solution,
                    Context& context);
// These two are for an effect on conda's package `python`.
PythonBuild python_in_state(const std::string& state);
bool changes_series(const Effect& effect);
PackageChange change_between(const Effect& effect, const std::string& from, const std::string& to);

}  // namespace provision

#pragma once

#include "engine/goal.hpp"

namespace provision {

class WantedThings;
struct Reversal;
struct UndoContext;

// A subject is a sort of thing that steps change, such as a path, a pip package or a service's
// switch. It tells the engine how such a thing is owned, undone and repaired. Each is one constant
// object, and journals find it by its name.
class Subject {
 public:
  struct Traits {
    bool is_package = false;       // It stays for as long as another package needs it.
    bool is_environment = false;   // It is a folder, and all that lies in it goes with it.
    bool ignores_case = false;     // Case does not count in an effect's `name`.
    bool is_named_freely = false;  // Its name never reaches a program, so it may start with '-'.
    bool is_mount = false;         // It may put other files in the place of those in its folder.
  };

  Subject(std::string_view its_name, Traits its_traits);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  virtual ~Subject() = default;

  static const std::vector<const Subject*>& all();
  // Returns the subjects of `effects`, in the order in which they first appear.
  static std::vector<const Subject*> all_in(const Effects& effects);

  // Returns whether a change made something that a recipe can own. An upgrade, for one, does not.
  [[nodiscard]] virtual bool is_made_by(const Effect& effect) const {
    return effect.before.empty();
  }
  // Returns whether a recipe still wants the thing.
  [[nodiscard]] virtual bool is_wanted(const Effect& effect, const WantedThings& wanted) const;
  // Copies what else must be kept of a later effect on the same thing.
  virtual void extend(Effect& /*effect*/, const Effect& /*later*/) const {}
  // Returns the digest of the backup that undoing the effect needs, if it needs one.
  [[nodiscard]] virtual std::string backup_digest(const Effect& effect,
                                                  const StateFolder& /*state*/) const {
    return effect.before;
  }
  // The subject of an environment returns whether such an environment lies in that folder.
  [[nodiscard]] virtual bool exists_at(const Path& /*folder*/,
                                       const host::FileView& /*files*/) const {
    return false;
  }
  // The subject of a mount returns whether the files that the effect brought are out of sight
  // again.
  [[nodiscard]] virtual bool is_unmounted(const Effect& /*effect*/,
                                          const Services& /*services*/) const {
    return false;
  }

  // Effects with the same answer are undone by one step.
  [[nodiscard]] virtual std::string undo_group(const Effect& effect) const { return effect.key(); }
  // Groups are undone last first. This moves those that must come earlier or later than that.
  virtual void reorder(std::vector<Effects>& /*groups*/, const Reversal& /*reversal*/) const {}
  // Returns the goal that undoes a group, or null if there is nothing to do.
  [[nodiscard]] virtual std::unique_ptr<Goal> inverse(const Effects& group,
                                                      UndoContext& context) const = 0;

  // Waits for a program that a killed run may have left working on such things.
  virtual void wait(const Services& /*services*/, std::chrono::seconds /*timeout*/) const {}
  // Plans what finishes or discards the work of a killed step. `effects` are all of that step's.
  virtual void repair(const Effects& /*effects*/, Step& /*step*/, Context& /*context*/) const {}
  // Returns a goal that runs once all the killed steps have been repaired, or null.
  [[nodiscard]] virtual std::unique_ptr<Goal> last_repair(const Effects& /*effects*/,
                                                          const Services& /*services*/) const {
    return nullptr;
  }

  std::string_view name;  // Journals store it, so it must never change.
  Traits traits;
};

inline bool is_environment(const Effect& effect) {
  return effect.subject->traits.is_environment;
}

inline bool is_package(const Effect& effect) {
  return effect.subject->traits.is_package;
}

}  // namespace provision

#pragma once

#include <map>
#include <memory>

#include "host/file_view.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace provision {

class Subject;

// These are the subjects of the engine's own operations. An empty state always means "not there".
namespace subjects {
// `place` is the path, and a state is its digest_of(). `detail` is its permissions_text()
// afterwards.
extern const Subject* const k_path;
// `place` and `name` name it, and a state is the hash of its content. `detail` is its comment sign.
extern const Subject* const k_block;
// `name` is "HIVE NAME", and a state is the hash of its text. `detail` is its former type.
extern const Subject* const k_variable;
// `name` is "HIVE NAME FOLDER", and the state is k_on.
extern const Subject* const k_list_entry;
// `name` is the id of a step that cannot be taken back.
extern const Subject* const k_loss;
// `place` is a folder where a kill may leave a temporary file.
extern const Subject* const k_workplace;
}  // namespace subjects

// Undo needs this besides a step's effects, for example a conda tool and its channels. Only the
// code that wrote an entry reads it.
using UndoData = std::map<std::string, Strings>;

// An origin is the step that had an effect.
struct Origin {
  std::string id;
  std::string kind;
  std::string title;
  uint32_t uid = 0;
  int64_t began = 0;  // It counts seconds since 1970.
  bool takes_back = false;
  bool needs_reboot = false;
  bool disturbs_gpus = false;
  UndoData undo_data;

  // Returns that entry of `undo_data`, or nothing.
  [[nodiscard]] Strings noted(const std::string& name) const;
};

// An effect says what a step did to one thing, or was about to do. Undo, pruning and repair all
// start from effects.
struct Effect {
  static constexpr const char* k_on = "yes";

  const Subject* subject = subjects::k_path;  // It says what the next five fields mean.
  Path place;
  std::string name;
  std::string before;
  std::string after;
  // This state may still be there, if the step did not end.
  std::optional<std::string> pending;
  std::string detail;
  std::string component;   // This part of the stack asked for it.
  FileState old;           // A path had these attributes before.
  bool asked_for = false;  // The recipe named the package, so it is not just a dependency.
  bool in_part = false;  // The file's blocks, or the variable's entries, have effects of their own.
  bool secret = false;   // Its content must not be shown.
  std::shared_ptr<const Origin> origin;

  [[nodiscard]] std::string key() const { return key_of(subject, place, name); }
  static std::string key_of(const Subject* subject, const Path& place, const std::string& name);
  // Returns whether `state` is one that provision left, or found.
  [[nodiscard]] bool accounts_for(const std::string& state) const;
  // Merges in a later effect on the same thing.
  void extend(const Effect& later);
};

using Effects = std::vector<Effect>;

// Returns one effect for each thing, from its first state to its last. They are in the order of
// their first changes.
Effects merged(const Effects& effects);

Effects effects_on(const Subject* subject, Effects effects);

inline std::string state_if(bool on) {
  return on ? Effect::k_on : "";
}

}  // namespace provision

#pragma once

#include <map>
#include <memory>

#include "util/path.hpp"
#include "util/text.hpp"
#include "host/file_state.hpp"

namespace provision {

// The step that had an effect.
struct Origin {
  std::string id;
  std::string kind;
  std::string title;
  uint32_t uid = 0;
  int64_t began = 0;  // Seconds since 1970.
  bool takes_back = false;
  bool needs_reboot = false;
  bool disturbs_gpus = false;
  // What taking it back needs: a conda tool and its channels, an index, a command to run after.
  std::map<std::string, Strings> means;

  [[nodiscard]] Strings means_of(const std::string& name) const;
};

// What a step did to one thing, or was about to do. Undo, pruning and repair all start from these.
struct Effect {
  // Each with what names the thing, and what its states are. An empty state is "not there".
  enum class Subject {
    path,           // `place`; digest_of() it. `detail` is the permissions_text() that it was left
                    // with.
    block,          // `place` and `name`; the hash of its content. `detail` is its comment sign.
    package,        // `name`; its version. `detail` is the hash of its file, if it came from one.
    hold,           // `name`; k_on.
    automatic,      // `name`; k_on if apt counts it as a mere dependency.
    conda_env,      // `place`; k_on.
    conda_package,  // `place` and `name`; "VERSION BUILD". `detail` is its former channel.
    pip_package,    // `place`, the interpreter, and `name`; its version. `detail` is pip's
                    // arguments for the former one, a line each, if that came from no index.
    variable,       // `name`, "HIVE NAME"; the hash of its text. `detail` is its former type.
    list_entry,     // `name`, "HIVE NAME FOLDER"; k_on.
    service,        // `name`, "enabled UNIT" or "running UNIT"; k_on.
    loss,           // `name`, a step's id. It cannot be taken back.
    workplace,      // `place`, a folder where a kill may leave a temporary file.
  };
  static constexpr const char* k_on = "yes";

  Subject subject = Subject::path;
  Path place;
  std::string name;
  std::string before;
  std::string after;
  // The state that may still be there, as the change was not seen through.
  std::optional<std::string> pending;
  std::string detail;
  std::string component;   // Of the stack.
  FileState old;           // A path's attributes before.
  bool asked_for = false;  // A package that was named, as against a dependency.
  bool in_part = false;    // A file or variable whose blocks or entries have effects of their own.
  bool secret = false;     // Its content must not be shown.
  std::shared_ptr<const Origin> origin;

  [[nodiscard]] std::string key() const { return key_of(subject, place, name); }
  static std::string key_of(Subject subject, const Path& place, const std::string& name);
  // Whether `state` is one that provision left, or found.
  [[nodiscard]] bool accounts_for(const std::string& state) const;
  // Takes on a later effect on the same thing.
  void extend(const Effect& later);
};
using Effects = std::vector<Effect>;

std::string_view name_of(Effect::Subject subject);
std::optional<Effect::Subject> subject_named(std::string_view name);
// One for each thing, from its first state to its last, in the order of their first changes.
Effects merged(const Effects& effects);

}  // namespace provision

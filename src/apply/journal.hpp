#pragma once

#include <set>

#include "model/step.hpp"
#include "resources/state_folder.hpp"

namespace provision::apply {

// The record of one run. A step's intent, and a copy of each file that it replaces, are on the
// disk before the change is made.
class Journal {
 public:
  Journal(const resources::StateFolder& state, const std::string& recipe, const Path& root);

  [[nodiscard]] const Path& folder() const { return m_folder; }

  void begin(const Step& step);
  // Records what is at `path` now, once for each step.
  void keep(const host::Files& files, const Path& path);
  // Records the variable's `before`.
  void keep(const EditVariable& edit);
  // The step's operations have all been performed.
  void performed(const Step& step);
  // It stays owed until the boot id changes.
  void owe_reboot(const std::string& boot_id, const std::string& reason);
  void end(const Step& step, std::string_view status);
  void finish(std::string_view outcome);

 private:
  std::string next_backup();

  const resources::StateFolder& m_state;
  host::Files m_files;
  Path m_folder;
  std::unique_ptr<host::AppendFile> m_file;
  std::set<Path> m_kept;
  size_t m_backups = 0;
};

}  // namespace provision::apply

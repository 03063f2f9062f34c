#pragma once

#include <set>

#include "engine/run/runs.hpp"
#include "engine/step.hpp"
#include "host/files.hpp"

namespace provision {

// A listener is called before a step's first operation and after its last, to keep its own records.
enum class Moment { before, after };
using StepListener = std::function<void(const Step&, Moment)>;

// Writes the record of one run. What a step is about to change, and a copy of what that replaces,
// are on the disk before the change is made.
class Journal {
 public:
  Journal(const StateFolder& state, const RunHeader& header, const Machine& machine,
          StepListener listener);

  [[nodiscard]] const Path& folder() const { return m_folder; }
  // Returns a journal for steps that run beside this one's. It writes to the same file.
  [[nodiscard]] Journal second_worker() const;

  void begin(const Step& step);
  // Returns once the effects are durable.
  void record_intent(const Effects& effects);
  [[nodiscard]] bool has_recorded(const Path& path) const { return m_paths.contains(path); }
  // Throws an Error unless the file has that hash.
  void back_up(const host::Files& files, const Path& path, const Sha256& hash);
  void back_up(std::string_view text);
  // The step's operations have all been performed.
  void performed(const Step& step);
  // Notes that a program of the step had no chance to clean up.
  void note_cut_short() { m_cut_short = true; }
  // The reboot stays owed until the boot id changes.
  void owe_reboot(const std::string& boot_id, const std::string& reason);
  void end(bool done);
  void finish(std::string_view outcome);

 private:
  struct File {
    std::unique_ptr<host::AppendFile> end;
    bool is_torn = false;  // A write has failed, so the last line may lack its end.
  };

  void append_lines(const std::string& lines, bool sync);
  // Returns null if an undamaged backup is already there.
  std::unique_ptr<host::AtomicFile> begin_backup(const Sha256& hash);

  const StateFolder& m_state;
  StepListener m_listener;
  std::string m_recipe;
  host::Files m_files;
  Path m_folder;
  std::shared_ptr<File> m_file = std::make_shared<File>();
  int m_worker = 0;
  std::string m_step;  // It is empty between steps.
  std::set<Path> m_paths;
  bool m_cut_short = false;
};

}  // namespace provision

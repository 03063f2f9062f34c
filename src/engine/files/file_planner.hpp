#pragma once

#include "engine/context.hpp"

namespace provision {

// Compares wanted files with the projected machine. For each difference it adds to a step the
// finding, the operation and the diff, and projects the outcome.
class FilePlanner {
 public:
  FilePlanner(Step& step, Context& context)
      : m_step(step), m_context(context), m_files(context.files(step.user)) {}

  // Call this for content that is secret, or too long to read.
  void show_no_diffs() { m_shows_diffs = false; }
  // Call this for an archive's files, whose hard links are the archive's own.
  void split_hard_links() { m_splits_links = true; }
  // Returns whether a write to that file reaches its other names too.
  [[nodiscard]] bool keeps_links(const Path& path, const FileState& state) const;

  void want(const WriteFile& desired);
  void want(const MakeFolder& desired);
  void want(const MakeLink& desired);
  void want(const RemovePath& desired);
  void want(const SetAttributes& desired);

  // Plans the missing folders down to and including `folder`.
  void make_folders(const Path& folder);
  // An owner that an earlier step may yet create is left out, and the step is open.
  Permissions permissions_of(const Attributes& attributes);
  // Declares that the step claims `path`, or with `in_part` for some blocks of it.
  void name(const Path& path, bool in_part = false);
  // Throws an Error if an earlier step claims `path` too, since a change would undo that step. The
  // check of claims misses this where links or archives hide it.
  void require_uncontested(const Path& path) const;
  // Declares that the step changes `path`.
  void touch(const Path& path);
  void project(const Path& path, ProjectedFile file);

 private:
  // Returns the name under which the plan knows a file that has several.
  Path first_name_of(const Path& real, const FileState& state);
  std::optional<ProjectedFile> content_of(const WriteFile& desired, const Path& path);
  Attributes attributes_for(const WriteFile& desired, const FileState& state, bool is_written);
  void find_difference(const WriteFile& desired, const Path& path, const FileState& state);
  void note_hard_links(const WriteFile& write, const FileState& state);
  void show_change(const Path& path, const FileState& state, const ProjectedFile& wanted,
                   const WriteFile* write = nullptr);
  void want_attributes(const Path& path, const FileState& state, const Attributes& attributes);
  void require_right_to_give(const Permissions& owner);
  FileState new_state(FileType type, Mode mode, const Permissions& permissions) const;
  // Throws an Error, unless obstacles count as drift.
  void report_obstacle(const Path& path, const FileState& state, std::string_view wanted,
                       std::string hint = {});
  [[nodiscard]] std::string shown(const Path& path) const { return m_context.machine.shown(path); }

  Step& m_step;
  Context& m_context;
  ProjectedView m_files;
  std::set<Path> m_touched;
  std::set<Path> m_contested;
  bool m_shows_diffs = true;
  bool m_splits_links = false;
};

}  // namespace provision

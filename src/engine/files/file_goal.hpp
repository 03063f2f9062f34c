#pragma once

#include "engine/goal.hpp"

namespace provision {

using WantedFile = std::variant<WriteFile, MakeFolder, MakeLink, RemovePath>;

// Files, folders and links that one step keeps as the recipe says.
class FileGoal : public Goal {
 public:
  FileGoal(std::string title, const User& user);

  void add(WantedFile desired);
  // Asks for a file with that content, or for its removal.
  void add_file(const Path& path, std::string content, bool remove, Attributes attributes = {});
  void plan(Step& step, Context& context) const override;
  void add_wants(Wants& wants) const override;

 private:
  std::vector<WantedFile> m_wanted;
};

// Blocks of one file share a step, so the file is written once.
std::unique_ptr<Goal> block_goal(const Path& path, const BlockEdits& edits, const Strings& validate,
                                 const Machine& machine, std::optional<Mode> mode = {});

inline constexpr std::string_view k_written_by =
    "# Written by provision. Change the recipe, not this file.\n";

// A goal that removes a file provides a claim of this type.
inline constexpr const char* k_removed_path_claim = "removed path";

}  // namespace provision

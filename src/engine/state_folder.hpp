#pragma once

#include "engine/machine.hpp"
#include "engine/step.hpp"
#include "fetch/archive_reader.hpp"
#include "host/files.hpp"

namespace provision {

// An image keeps provision's files here, for the machines that are made from it.
inline const Path k_image_folder{"/usr/local/lib/provision"};
Path index_in_image(const Sha256& archive);

// This folder holds the records of one root and one user, outside that root. The class only reads.
class StateFolder {
 public:
  StateFolder(const Path& state_directory, const Machine& machine);

  [[nodiscard]] const Machine& machine() const { return m_machine; }
  [[nodiscard]] const host::FileView& disk() const { return m_machine.disk(); }
  [[nodiscard]] const Path& path() const { return m_path; }
  // A root has one lock, whoever the target user is.
  [[nodiscard]] const Path& lock_file() const { return m_lock_file; }
  [[nodiscard]] Path runs_folder() const { return m_path / "runs"; }
  [[nodiscard]] Path ledger_file() const { return m_path / "owned.json"; }
  [[nodiscard]] Path backups_folder() const { return m_path / "backups"; }
  [[nodiscard]] Path backup_file(const Sha256& hash) const { return backups_folder() / hash.hex(); }
  [[nodiscard]] Path index_file(const Sha256& archive) const;
  [[nodiscard]] Path hashes_file(const std::string& recipe) const;
  [[nodiscard]] Path unfinished_file(const std::string& step_id) const;
  // That file holds a boot's id, then a line for each change in that boot that calls for a reboot.
  [[nodiscard]] Path reboot_owed_file() const { return m_path / "reboot-owed"; }

  // That file says which tree the records are of, since another may later lie at the same path.
  [[nodiscard]] Path tree_file() const;
  // Returns what tree_file() must hold before the tree is changed.
  [[nodiscard]] std::string tree_identity() const;

  [[nodiscard]] std::optional<ArchiveIndex> archive_index(const Sha256& archive) const;
  [[nodiscard]] bool is_unfinished(const std::string& step_id) const;
  // Returns the reasons why a reboot is owed. Those of earlier boots are ignored.
  [[nodiscard]] Strings reboot_owed(const std::string& boot_id) const;

 private:
  [[nodiscard]] Path folder_of_this_tree(const Path& usual) const;

  const Machine& m_machine;
  Path m_path;
  Path m_lock_file;
};

// The file is private, and so are its two nearest folders if they have to be made.
inline void write_state_file(const Path& file, std::string_view text,
                             const host::Files& files = host::Files()) {
  for (const Path& folder : {file.parent().parent(), file.parent()}) {
    files.make_folders(folder, {k_private_folder_mode});
  }
  files.write(file, text, {k_private_file_mode});
}

}  // namespace provision

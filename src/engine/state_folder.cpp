#include "engine/state_folder.hpp"

#include "fetch/archive_index.hpp"
#include "host/own_folder.hpp"
#include "host/system.hpp"

namespace provision {
namespace {

constexpr const char* k_tree_file = "tree";

// Both texts have one stamp on each line. A stamp that either side lacks is not compared.
bool may_be_one_tree(const std::string& recorded, const std::string& present) {
  return std::ranges::equal(split_lines(recorded), split_lines(present),
                            [](const std::string& one, const std::string& other) {
                              return one == other || one.empty() || other.empty();
                            });
}

}  // namespace

Path index_in_image(const Sha256& archive) {
  return k_image_folder / "archives" / (archive.hex() + ".json");
}

StateFolder::StateFolder(const Path& state_directory, const Machine& machine) : m_machine(machine) {
  const std::string root =
      machine.is_tree() ? "tree-" + Sha256::of(machine.root.str()).hex().substr(0, 16) : "machine";
  // On Windows the number only tells whether this run is elevated.
  const std::string user = std::to_string(machine.user.value_or(machine.self).uid);
  m_path = state_directory / (machine.facts.is_windows() ? root : root + "-" + user);
  if (machine.is_tree()) {
    m_path = folder_of_this_tree(m_path);
  }
  if (!machine.is_preview) {
    host::require_own_folder(m_path, "--state-dir", disk());
  }
  m_lock_file = state_directory / (root + ".lock");
}

Path StateFolder::tree_file() const {
  return m_path / k_tree_file;
}

// The top folder may be a mount point, or be emptied and filled again, so /etc counts too.
std::string StateFolder::tree_identity() const {
  return host::creation_stamp(m_machine.root) + "\n" +
         host::creation_stamp(m_machine.root / "etc") + "\n";
}

Path StateFolder::folder_of_this_tree(const Path& usual) const {
  const host::FileView& files = disk();
  const std::string identity = tree_identity();
  for (const auto& name : files.list(usual.parent())) {
    const Path folder = usual.parent() / name;
    if (folder != usual && !name.starts_with(usual.name() + "-")) {
      continue;
    }
    if (const auto recorded = files.read(folder / k_tree_file);
        recorded && may_be_one_tree(*recorded, identity)) {
      return folder;
    }
  }
  return files.inspect(usual / k_tree_file).exists()
             ? usual.parent() / (usual.name() + "-" + Sha256::of(identity).hex().substr(0, 16))
             : usual;
}

Path StateFolder::index_file(const Sha256& archive) const {
  return m_path / "archives" / (archive.hex() + ".json");
}

Path StateFolder::hashes_file(const std::string& recipe) const {
  return m_path / "hashes" / Sha256::of(recipe).hex();
}

Path StateFolder::unfinished_file(const std::string& step_id) const {
  return m_path / "unfinished" / Sha256::of(step_id).hex();
}

std::optional<ArchiveIndex> StateFolder::archive_index(const Sha256& archive) const {
  auto text = disk().read(index_file(archive));
  // A tree is not trusted to say what an archive holds.
  if (!text && !m_machine.is_tree() && !m_machine.facts.is_windows()) {
    text = m_machine.files(m_machine.self).read(index_in_image(archive));
  }
  return text ? fetch::parse_index(*text) : std::nullopt;
}

bool StateFolder::is_unfinished(const std::string& step_id) const {
  return disk().inspect(unfinished_file(step_id)).exists();
}

Strings StateFolder::reboot_owed(const std::string& boot_id) const {
  const Strings lines = split_lines(disk().read(reboot_owed_file()).value_or(""));
  return lines.empty() || lines.front() != boot_id ? Strings{}
                                                   : Strings(lines.begin() + 1, lines.end());
}

}  // namespace provision

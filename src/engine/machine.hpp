#pragma once

#include <memory>

#include "engine/operation.hpp"
#include "host/accounts.hpp"
#include "host/facts.hpp"
#include "host/files.hpp"
#include "host/known_hashes.hpp"
#include "host/windows_settings.hpp"

namespace provision {

enum class Image { none, machine, container };

// These are the versions that a machine offers to conda's packages and to wheels.
struct Platform {
  std::string glibc;
  std::string cuda;  // This is the newest that its driver runs. It is empty without a known driver.
};

// This is the machine or tree being provisioned, and for whom. It offers no way to write.
class Machine {
 public:
  Machine() = default;
  explicit Machine(host::Files disk) : m_disk(std::move(disk)) {}

  // Opens this machine, or the tree at `root`. `user_name` is --user. A tree is always an image.
  static Machine open(const std::optional<Path>& root, const std::optional<std::string>& user_name,
                      Image image = Image::none);
  // Makes a machine that is only a description. It has nothing but an empty home.
  static Machine for_preview(Facts facts, const std::optional<std::string>& user_name);

  Facts facts;
  Path root;
  User self;                    // This user runs provision.
  std::optional<User> user;     // ~ is this user's home.
  std::optional<Path> project;  // This folder counts as a part of that home, wherever it lies.
  host::Accounts accounts;
  std::shared_ptr<host::KnownHashes> hashes = std::make_shared<host::KnownHashes>();
  bool is_preview = false;
  bool deep = false;               // Planning also checks that the files of packages are there.
  bool in_user_namespace = false;  // In a user namespace, root has rights over little but the tree.
  bool from_bundle = false;        // A recipe from a bundle has no folder on the machine.
  // It is set under `lock --facts`, where the solvers run here and `facts` are another machine's.
  std::optional<Platform> solves_for;

  // `below_root` becomes what files() shows. `self` and `user` must be set first.
  void set_files(const host::Files& below_root);

  // Returns whether its programs run chrooted.
  [[nodiscard]] bool is_tree() const { return !root.is_root(); }
  // Throws an Error if there is none.
  [[nodiscard]] const User& target_user() const;
  [[nodiscard]] bool is_in_home(const Path& path) const;
  // Returns the target user for a path in their home, so that a link planted there leads nowhere
  // that they could not go themselves. For any other path it returns `self`.
  [[nodiscard]] const User& actor_for(const Path& path) const;
  [[nodiscard]] const host::FileView& files(const User& actor) const;
  // Returns the whole disk that provision runs on, which holds the state folder and the cache too.
  [[nodiscard]] const host::FileView& disk() const { return m_disk; }
  [[nodiscard]] const host::RegistryView& registry() const { return *m_registry; }
  // Returns whether this process's environment is that user's own, on this machine.
  [[nodiscard]] bool runs_as(const User& actor) const;
  [[nodiscard]] std::string shown(const Path& path) const;  // It writes ~ for the home.
  // Throws an Error for an owner or group that does not exist.
  [[nodiscard]] Permissions permissions(const Attributes& attributes) const;

 private:
  friend const host::Files& writable_disk(const Machine& machine);

  host::Files m_disk;
  std::shared_ptr<const host::FileView> m_own_files;
  std::shared_ptr<const host::FileView> m_user_files;
  std::shared_ptr<const host::RegistryView> m_registry = std::make_shared<host::RegistryView>();
};

// Returns Machine::disk() with the means to write. Goals only look, so none may call this.
const host::Files& writable_disk(const Machine& machine);

// Returns "root", or on Windows "Administrator".
const char* superuser_of(const Machine& machine);

bool is_in_user_namespace();

}  // namespace provision

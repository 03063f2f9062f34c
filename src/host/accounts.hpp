#pragma once

#include <optional>
#include <string>

#include "host/files.hpp"
#include "host/user.hpp"

namespace provision::host {

// The users and groups of this machine (through its name service), or of a tree (from its
// /etc/passwd and /etc/group, read anew each time). A tree always has root, at /root.
class Accounts {
 public:
  Accounts() = default;
  explicit Accounts(Files tree) : m_tree(std::move(tree)) {}

  // Each takes a name or a number. A number needs no entry, except for find_user().
  [[nodiscard]] std::optional<User> find_user(const std::string& name) const;
  [[nodiscard]] std::optional<uint32_t> find_uid(const std::string& name) const;
  [[nodiscard]] std::optional<uint32_t> find_gid(const std::string& name) const;
  // These return the number as text, if it has no name.
  [[nodiscard]] std::string user_name(uint32_t uid) const;
  [[nodiscard]] std::string group_name(uint32_t gid) const;

 private:
  std::optional<Files> m_tree;
};

// Returns this process's effective user, even one with no entry. $HOME gives the home if it is set.
User current_user();

}  // namespace provision::host

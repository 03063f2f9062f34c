#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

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

struct Group {
  std::string name;
  uint32_t gid = 0;
};

using NameOrId = std::variant<std::string, uint32_t>;

// Accounts looks up its entries here.
class AccountSource {
 public:
  virtual ~AccountSource() = default;
  // The user lacks the supplementary groups, which can be slow to list.
  [[nodiscard]] virtual std::optional<User> user(const NameOrId& key) const = 0;
  [[nodiscard]] virtual std::optional<Group> group(const NameOrId& key) const = 0;
  // The result includes the primary group.
  [[nodiscard]] virtual std::vector<uint32_t> groups_of(const User& user) const = 0;
};

// Opens this machine's name service, which may ask a directory server.
std::unique_ptr<AccountSource> open_name_service();

}  // namespace provision::host

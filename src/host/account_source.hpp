#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "host/user.hpp"

namespace provision::host {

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

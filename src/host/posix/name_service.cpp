#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>

#include "host/accounts.hpp"
#include "host/posix/identity.hpp"
#include "host/system.hpp"

namespace provision::host {
namespace {

// Calls one of each pair such as getpwnam_r and getpwuid_r. The entry points into `buffer`.
template <typename Entry, typename ByName, typename ById>
std::optional<Entry> look_up(const NameOrId& key, ByName by_name, ById by_id, std::string& buffer) {
  const auto* name = std::get_if<std::string>(&key);
  if (name != nullptr && name->find('\0') != std::string::npos) {
    return std::nullopt;
  }
  Entry entry{};
  Entry* found = nullptr;
  int code = ERANGE;
  for (size_t size = 4096; code == ERANGE; size *= 2) {
    buffer.resize(size);
    code = name != nullptr ? by_name(name->c_str(), &entry, buffer.data(), size, &found)
                           : by_id(std::get<uint32_t>(key), &entry, buffer.data(), size, &found);
  }
  // Name services disagree on the code for "not found", so no code is taken for a failure.
  return found != nullptr ? std::optional(entry) : std::nullopt;
}

class NameService final : public AccountSource {
 public:
  [[nodiscard]] std::optional<User> user(const NameOrId& key) const override {
    std::string buffer;
    const auto entry = look_up<passwd>(key, getpwnam_r, getpwuid_r, buffer);
    if (!entry) {
      return std::nullopt;
    }
    return User{.name = entry->pw_name,
                .uid = entry->pw_uid,
                .gid = entry->pw_gid,
                .home = Path() / entry->pw_dir,
                .shell = entry->pw_shell};
  }

  [[nodiscard]] std::optional<Group> group(const NameOrId& key) const override {
    std::string buffer;
    const auto entry = look_up<::group>(key, getgrnam_r, getgrgid_r, buffer);
    return entry ? std::optional(Group{entry->gr_name, entry->gr_gid}) : std::nullopt;
  }

  [[nodiscard]] std::vector<uint32_t> groups_of(const User& user) const override {
    std::vector<gid_t> groups;
    int count = 64;
    do {
      groups.resize(static_cast<size_t>(count));
    } while (getgrouplist(user.name.c_str(), user.gid, groups.data(), &count) < 0 &&
             static_cast<size_t>(count) > groups.size());
    groups.resize(static_cast<size_t>(count));
    return groups;
  }
};

}  // namespace

std::unique_ptr<AccountSource> open_name_service() {
  return std::make_unique<NameService>();
}

User current_user() {
  const uid_t uid = geteuid();
  User user = NameService().user(uid).value_or(User{.name = std::to_string(uid), .uid = uid});
  user.gid = getegid();
  user.groups = own_groups();
  if (const auto home = environment_variable("HOME"); home && home->starts_with('/')) {
    user.home = Path(*home);
  }
  return user;
}

}  // namespace provision::host

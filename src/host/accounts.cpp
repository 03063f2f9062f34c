#include "host/accounts.hpp"

namespace provision::host {
namespace {

// The largest value is left out: it means "no change" to chown.
std::optional<uint32_t> parse_id(std::string_view text) {
  const auto number = parse_number(text);
  return number && *number < UINT32_MAX ? std::optional(static_cast<uint32_t>(*number))
                                        : std::nullopt;
}

// The third field of both files is the id.
struct AccountEntry {
  Strings fields;
  uint32_t id = 0;

  [[nodiscard]] bool matches(const NameOrId& key) const {
    return key == NameOrId(fields[0]) || key == NameOrId(id);
  }
};

class TreeAccounts final : public AccountSource {
 public:
  explicit TreeAccounts(Files tree) : m_tree(std::move(tree)) {}

  [[nodiscard]] std::optional<User> user(const NameOrId& key) const override {
    for (const auto& entry : entries("/etc/passwd", "root:x:0:0::/root:/bin/sh")) {
      const auto gid = parse_id(entry.fields[3]);
      if (entry.matches(key) && gid) {
        const std::string& home = entry.fields[5];
        return User{.name = entry.fields[0],
                    .uid = entry.id,
                    .gid = *gid,
                    .home = Path() / home,
                    .shell = entry.fields[6]};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Group> group(const NameOrId& key) const override {
    for (const auto& entry : group_entries()) {
      if (entry.matches(key)) {
        return Group{entry.fields[0], entry.id};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<uint32_t> groups_of(const User& user) const override {
    std::vector<uint32_t> groups{user.gid};
    for (const auto& entry : group_entries()) {
      if (includes(split(entry.fields[3], ','), user.name) && !includes(groups, entry.id)) {
        groups.push_back(entry.id);
      }
    }
    return groups;
  }

 private:
  [[nodiscard]] std::vector<AccountEntry> group_entries() const {
    return entries("/etc/group", "root:x:0:");
  }

  // Returns the lines that have as many fields as `root_line`, which is added after them.
  [[nodiscard]] std::vector<AccountEntry> entries(const char* file, const char* root_line) const {
    Strings lines = split_lines(m_tree.read(Path(file)).value_or(""));
    lines.emplace_back(root_line);
    const size_t field_count = split(root_line, ':').size();
    std::vector<AccountEntry> found;
    for (const auto& line : lines) {
      Strings fields = split(trim(line), ':');
      // '+' and '-' start NIS rules.
      if (fields.size() != field_count || fields[0].empty() ||
          contains("#+-", fields[0].substr(0, 1))) {
        continue;
      }
      if (const auto id = parse_id(fields[2])) {
        found.push_back({std::move(fields), *id});
      }
    }
    return found;
  }

  Files m_tree;
};

std::unique_ptr<AccountSource> source_for(const std::optional<Files>& tree) {
  return tree ? std::make_unique<TreeAccounts>(*tree) : open_name_service();
}

}  // namespace

std::optional<User> Accounts::find_user(const std::string& name) const {
  const auto source = source_for(m_tree);
  auto user = source->user(name);
  if (const auto uid = parse_id(name); uid && !user) {
    user = source->user(*uid);
  }
  if (user) {
    user->groups = source->groups_of(*user);
  }
  return user;
}

std::optional<uint32_t> Accounts::find_uid(const std::string& name) const {
  const auto user = source_for(m_tree)->user(name);
  return user ? user->uid : parse_id(name);
}

std::optional<uint32_t> Accounts::find_gid(const std::string& name) const {
  const auto group = source_for(m_tree)->group(name);
  return group ? group->gid : parse_id(name);
}

std::string Accounts::user_name(uint32_t uid) const {
  const auto user = source_for(m_tree)->user(uid);
  return user ? user->name : std::to_string(uid);
}

std::string Accounts::group_name(uint32_t gid) const {
  const auto group = source_for(m_tree)->group(gid);
  return group ? group->name : std::to_string(gid);
}

}  // namespace provision::host

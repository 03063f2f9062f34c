#include "host/windows/win32.hpp"
// These must come after windows.h.
#include <lmcons.h>
#include <userenv.h>

#include <array>

#include "host/accounts.hpp"
#include "host/system.hpp"
#include "host/windows/security.hpp"
#include "util/windows_names.hpp"

namespace provision::host {
namespace {

// One user cannot act for another on Windows, so it knows only this one.
class OwnAccount final : public AccountSource {
 public:
  [[nodiscard]] std::optional<User> user(const NameOrId& key) const override {
    const User self = current_user();
    const auto* name = std::get_if<std::string>(&key);
    const bool matches =
        name != nullptr ? fold_case(*name) == fold_case(self.name) : key == NameOrId(self.uid);
    return matches ? std::optional(self) : std::nullopt;
  }

  [[nodiscard]] std::optional<Group> group(const NameOrId& /*key*/) const override {
    return std::nullopt;
  }

  [[nodiscard]] std::vector<uint32_t> groups_of(const User& user) const override {
    return {user.gid};
  }
};

std::string own_name() {
  std::array<wchar_t, UNLEN + 1> name{};
  DWORD size = name.size();
  Attempt("find this user's name").check(GetUserNameW(name.data(), &size));
  return to_utf8(name.data());
}

Path own_profile() {
  if (const auto given = environment_variable("USERPROFILE"); given && Path::is_absolute(*given)) {
    return Path(*given);
  }
  std::array<wchar_t, MAX_PATH> folder{};
  DWORD size = folder.size();
  Attempt("find this user's profile")
      .check(GetUserProfileDirectoryW(own_token().get(), folder.data(), &size));
  return Path(to_utf8(folder.data()));
}

}  // namespace

std::unique_ptr<AccountSource> open_name_service() {
  return std::make_unique<OwnAccount>();
}

User current_user() {
  return {.name = own_name(), .uid = own_uid(), .gid = own_uid(), .home = own_profile()};
}

}  // namespace provision::host

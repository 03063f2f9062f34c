#include "host/windows/moves.hpp"

#include <fmt/core.h>

#include <random>

namespace provision::host {
namespace {

bool may_be_in_use(DWORD code) {
  return code == ERROR_SHARING_VIOLATION || code == ERROR_ACCESS_DENIED ||
         code == ERROR_USER_MAPPED_FILE;
}

// Returns the last error, or 0.
DWORD try_patiently(const std::function<BOOL()>& call) {
  constexpr DWORD k_longest_pause_ms = 320;
  for (DWORD pause = 10;; pause *= 2) {
    const DWORD code = call() != 0 ? ERROR_SUCCESS : GetLastError();
    if (!may_be_in_use(code) || pause > k_longest_pause_ms) {
      return code;
    }
    Sleep(pause);
  }
}

bool is_folder(const Entry& entry) {
  return (entry.attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

// Unlike elsewhere, a file that is read-only can be neither replaced nor deleted.
void allow_change(const Path& path, const Entry& entry) {
  if ((entry.attributes & FILE_ATTRIBUTE_READONLY) != 0) {
    SetFileAttributesW(long_name(path).c_str(), entry.attributes & ~DWORD{FILE_ATTRIBUTE_READONLY});
  }
}

Path put_aside(const Path& path, const Attempt& attempt) {
  const auto move = [&](const Path& aside) {
    return MoveFileExW(long_name(path).c_str(), long_name(aside).c_str(), 0) != 0;
  };
  return make_with_unique_name(path.parent(), k_temporary_prefix, move, attempt);
}

// Only an administrator can ask for removal at boot. Otherwise the file stays, and does no harm.
void remove_now_or_at_boot(const Path& path, const Entry& entry) {
  const std::wstring name = long_name(path);
  if ((is_folder(entry) ? RemoveDirectoryW : DeleteFileW)(name.c_str()) == 0) {
    MoveFileExW(name.c_str(), nullptr, MOVEFILE_DELAY_UNTIL_REBOOT);
  }
}

}  // namespace

Path make_with_unique_name(const Path& folder, std::string_view prefix,
                           const std::function<bool(const Path&)>& make, const Attempt& attempt) {
  constexpr int k_tries = 100;
  for (int tries = 0; tries < k_tries; ++tries) {
    Path path = folder / fmt::format("{}{:08x}", prefix, std::random_device()());
    if (make(path)) {
      return path;
    }
    attempt.check(GetLastError() == ERROR_ALREADY_EXISTS || GetLastError() == ERROR_FILE_EXISTS);
  }
  attempt.fail("no unused name was found");
}

void move_over(const Path& from, const Path& to, bool sync, const Attempt& attempt) {
  const Entry old = look_at(to, attempt);
  if (old.state.type == FileType::directory) {
    attempt.fail("it is a folder");
  }
  allow_change(to, old);
  const auto move = [&](const Path& source) {
    const DWORD flags = MOVEFILE_REPLACE_EXISTING | (sync ? MOVEFILE_WRITE_THROUGH : 0);
    return MoveFileExW(long_name(source).c_str(), long_name(to).c_str(), flags);
  };
  // A link to a folder is a folder itself, and no move replaces one.
  DWORD code = is_folder(old) ? ERROR_ACCESS_DENIED : try_patiently([&] { return move(from); });
  if (may_be_in_use(code) && old.state.exists()) {
    const Path aside = put_aside(to, attempt);
    code = try_patiently([&] { return move(from); });
    if (code == ERROR_SUCCESS) {
      remove_now_or_at_boot(aside, old);
    } else {
      move(aside);
    }
  }
  if (code != ERROR_SUCCESS) {
    attempt.fail(static_cast<int>(code));
  }
}

void remove_entry(const Path& path, const Attempt& attempt) {
  const Entry entry = look_at(path, attempt);
  allow_change(path, entry);
  const std::wstring name = long_name(path);
  const DWORD code = try_patiently(
      [&] { return (is_folder(entry) ? RemoveDirectoryW : DeleteFileW)(name.c_str()); });
  if (may_be_in_use(code) && !is_folder(entry)) {
    remove_now_or_at_boot(put_aside(path, attempt), entry);
  } else if (code != ERROR_SUCCESS && !means_missing(code)) {
    attempt.fail(static_cast<int>(code));
  }
}

}  // namespace provision::host

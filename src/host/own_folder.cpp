#include "host/own_folder.hpp"

#include <fmt/core.h>

#include "host/accounts.hpp"
#include "host/system.hpp"
#include "util/error.hpp"

namespace provision::host {

void require_own_folder(const Path& folder, std::string_view flag, const FileView& files) {
  constexpr uint32_t k_others_write = 0022;
  if (is_windows() || !current_user().is_root()) {
    return;
  }
  const FileState state = files.follow(folder);
  if (state.exists() && (state.uid != 0 || (state.mode.bits & k_others_write) != 0)) {
    throw Error(fmt::format("another user can write in {}, so root does not use it", folder.str()),
                fmt::format("give {} a folder that is root's alone", flag));
  }
}

}  // namespace provision::host

#include "host/posix/mount_table.hpp"

#include <sys/mount.h>

#include "host/system.hpp"

namespace provision::host {
namespace {

// The kernel writes a blank as "\040".
std::string unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto code =
        text[0] == '\\' && text.size() >= 4 ? parse_number(text.substr(1, 3), 8) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[0];
    text.remove_prefix(code ? 4 : 1);
  }
  return plain;
}

unsigned long restrictions_of(const Strings& options) {
  const auto flag = [&](const char* name, unsigned long value) {
    return includes(options, name) ? value : 0;
  };
  return flag("nosuid", MS_NOSUID) | flag("nodev", MS_NODEV) | flag("noexec", MS_NOEXEC);
}

}  // namespace

MountTable read_mount_table() {
  return parse_mount_table(read_input("/proc/self/mountinfo", SIZE_MAX));
}

MountTable parse_mount_table(std::string_view mountinfo) {
  MountTable mounts;
  for (const auto& line : split(mountinfo, '\n')) {
    if (const Strings fields = split(line, ' '); fields.size() > 5) {
      mounts[Path() / unescape(fields[4])] = restrictions_of(split(fields[5], ','));
    }
  }
  return mounts;
}

unsigned long restrictions_at(const MountTable& mounts, Path path) {
  while (!mounts.contains(path) && !path.is_root()) {
    path = path.parent();
  }
  const auto found = mounts.find(path);
  return found != mounts.end() ? found->second : 0;
}

}  // namespace provision::host

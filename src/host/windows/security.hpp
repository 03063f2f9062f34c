#pragma once

#include <memory>

#include "host/windows/win32.hpp"
#include "util/mode.hpp"

namespace provision::host {

// Returns root's number if this process runs as Administrator, and a usual user's if not. Every
// file is reported as that number's: access lists decide on Windows, not owners.
uint32_t own_uid();
Handle own_token();
// Returns whether this user, the administrators or Windows itself owns it.
bool has_trusted_owner(const Handle& file);

// This says who may use a new file or folder.
class Access {
 public:
  // A mode that lets no one else read keeps out all but this user, the administrators and Windows.
  // If its owner may not write, this user may only when elevated. Any other mode leaves it to the
  // folder's access list.
  explicit Access(const std::optional<Mode>& mode);
  // Copies that file's access list, unless it only has what its folder gives.
  static Access like(const Path& file);

  [[nodiscard]] bool is_inherited() const { return !m_descriptor; }
  [[nodiscard]] SECURITY_ATTRIBUTES attributes() const;
  void apply_to(const Handle& file, const Attempt& attempt) const;

 private:
  std::shared_ptr<void> m_descriptor;
};

}  // namespace provision::host

#pragma once

#include "host/file_view.hpp"

// These functions read and edit fstab(5), and read the kernel's table of mounts.
namespace provision {

inline const Path k_fstab{"/etc/fstab"};

struct MountSpec {
  std::string device;
  std::string type;
  Strings options;

  // Reads what str() has written. Returns nothing for empty text.
  static std::optional<MountSpec> parse(const std::string& text);
  [[nodiscard]] std::string str() const;
  [[nodiscard]] bool is_bind() const;
  // Returns whether `device` is a path or a tag, such as UUID=..., as opposed to a share or a mere
  // name.
  [[nodiscard]] bool has_local_device() const;
  // The order of the options does not count.
  [[nodiscard]] bool is_like(const MountSpec& other) const;
};

struct LiveMount {
  MountSpec spec;
  bool is_part = false;  // It shows only a folder of its file system, as a bind mount may.
};

// Returns the uppermost mount on that folder, if there is one.
std::optional<LiveMount> live_mount_at(const Path& point, const host::FileView& files);

// Returns fstab's lines for that mount point, each with its line end.
std::string fstab_lines_for(const Path& point, const std::string& fstab);
// Returns fstab with `lines` in the place of those. All other lines stay as they are.
std::string with_fstab_lines(const Path& point, const std::string& lines, const std::string& fstab);
std::string fstab_line(const Path& point, const MountSpec& spec);
// Returns nothing unless `lines` is one line.
std::optional<MountSpec> spec_in_fstab(const std::string& lines);

}  // namespace provision

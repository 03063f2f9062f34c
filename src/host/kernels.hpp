#pragma once

#include <vector>

#include "host/file_view.hpp"

// The kernels and modules that are installed, as their files tell.
namespace provision::host {

// Orders kernel releases and other versions, with runs of digits as numbers.
bool is_older(const std::string& left, const std::string& right);

// The one that GRUB is told to boot, else the newest, else `running`. Empty if none is installed.
std::string boot_kernel(const FileView& files, const std::string& running);

struct ModuleFiles {
  std::vector<Path> files;     // Debian can have several builds side by side.
  std::vector<Path> dangling;  // Links to it, or to its parts, in a kernel that is gone.

  [[nodiscard]] bool usable() const { return !files.empty(); }
};

ModuleFiles module_files(const FileView& files, const std::string& kernel,
                         const std::string& module);

// What DKMS builds a module from.
struct ModuleSource {
  std::string name;
  std::string version;
  Path folder;
};

// The newest, if there are several.
std::optional<ModuleSource> module_source(const FileView& files, const std::string& module);

// The release of the NVIDIA libraries that the system's programs load. Empty if there are none.
std::string driver_library_version(const FileView& files, const std::string& architecture);

// The kernel's own drivers for NVIDIA's cards. Whichever loads first keeps a card.
const Strings& rival_modules();

// It is there while the module is loaded.
Path sys_folder(const std::string& module);

}  // namespace provision::host

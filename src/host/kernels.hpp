#pragma once

#include <vector>

#include "host/file_view.hpp"

// These functions find the installed kernels and modules, from their files alone.
namespace provision::host {

// Orders kernel releases and other versions, with runs of digits as numbers.
bool is_older(const std::string& left, const std::string& right);

// Returns the kernel that GRUB is told to boot, else the newest, else `running`. The result is
// empty if none is installed.
std::string boot_kernel(const FileView& files, const std::string& running);

struct ModuleFiles {
  std::vector<Path> files;  // Debian can have several builds side by side.
  // These links lead to the module, or its parts, in a kernel that is gone.
  std::vector<Path> dangling;

  [[nodiscard]] bool usable() const { return !files.empty(); }
};

ModuleFiles module_files(const FileView& files, const std::string& kernel,
                         const std::string& module);

// DKMS builds a module from this source.
struct ModuleSource {
  std::string name;
  std::string version;
  Path folder;
};

// Returns the newest source, if there are several.
std::optional<ModuleSource> module_source(const FileView& files, const std::string& module);

// Returns the release of the NVIDIA libraries that the system's programs load, or empty text.
std::string driver_library_version(const FileView& files, const std::string& architecture);

// Returns the kernel's own drivers for NVIDIA's cards. Whichever driver loads first keeps a card.
const Strings& rival_modules();

// That folder exists while the module is loaded.
Path sys_folder(const std::string& module);

}  // namespace provision::host

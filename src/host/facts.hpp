#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/file_view.hpp"
#include "util/text.hpp"

namespace provision {

struct Gpu {
  std::string address;    // This is its PCI address: "0000:01:00.0".
  std::string device_id;  // An example is "0x1b06".
  std::string name;       // It is known only while a driver is loaded.
};

// These facts describe the machine or tree being provisioned. Empty text means unknown.
struct Facts {
  std::string family;  // It is "linux" or "windows".
  std::string os;      // This is the ID of os-release, such as "debian".
  Strings os_like;     // This is its ID_LIKE.
  std::string release;
  std::string codename;
  std::string description;  // This is its PRETTY_NAME.
  std::string arch;         // It is spelt as uname does, such as "x86_64".
  std::string kernel;
  std::string glibc;            // Few runs need it, so gather_facts() leaves it to read_glibc().
  std::string package_manager;  // It is "apt", "dnf" or "yum".
  bool wsl = false;
  bool container = false;
  bool jetson = false;  // Its driver is part of the board's own system.
  bool image = false;   // It will run elsewhere: a tree under --root, or a guest under --image.
  std::vector<Gpu> gpus;
  // NVIDIA's driver is there. Under WSL it is Windows's, and its version is unknown.
  bool has_driver = false;
  std::string driver;          // This version is loaded.
  std::string driver_on_disk;  // This version is installed, and a reboot would load it.
  std::string driver_origin;   // It is "package" or "runfile".
  bool open_module = false;    // The installed driver has the open kernel module.
  std::string boot_kernel;     // This kernel will boot next.
  std::string boot_id;
  bool reboot_pending = false;  // Windows says that an update or a driver waits for a reboot.
  bool secure_boot = false;
  bool nouveau = false;  // The module nouveau is loaded.
  bool laptop = false;   // It has a battery, and another vendor's card for its display.
  Strings toolkits;      // These versions of the CUDA toolkit are installed side by side.

  // A preview has these from the catalog's row for the distribution.
  bool dnf5 = false;
  std::string dkms_certificate;  // It is empty where DKMS keeps to its own default.

  [[nodiscard]] bool is_windows() const { return family == "windows"; }
  // Returns whether packages are named, and files are placed, as Debian does it.
  [[nodiscard]] bool is_debian_like() const { return package_manager == "apt"; }
  // Returns whether the driver belongs to another system, so that no package may bring one.
  [[nodiscard]] bool borrows_driver() const { return wsl || container || jetson; }
  // Returns the version that the next boot will load.
  [[nodiscard]] const std::string& installed_driver() const {
    return driver_on_disk.empty() ? driver : driver_on_disk;
  }
};

}  // namespace provision

namespace provision::host {

// This only reads files. For an `image`, nothing of the running machine counts: not its kernel,
// cards or driver, nor that it is WSL or a container. An image counts as a container only with
// `for_container`.
Facts gather_facts(const FileView& files, bool image, bool for_container = false);
// Returns a version such as "2.36", or empty text if the system has no glibc.
std::string read_glibc(const FileView& files, const std::string& arch);

}  // namespace provision::host

// The stack, verification and diagnosis share these facts about Windows and WSL.
namespace provision {

// This advice fixes a missing or old driver.
inline constexpr const char* k_windows_remedy =
    "run `provision apply windows-driver --upgrade driver` as administrator";
inline constexpr const char* k_wsl_remedy =
    "run `provision.exe apply windows-driver --upgrade driver` on the Windows side, as "
    "administrator, and then `wsl --shutdown`";

inline bool has_windows_driver(const Facts& facts) {
  return facts.is_windows() || facts.wsl;
}

// Returns the variable that tells the loader where libraries are.
inline const char* library_variable(const Facts& facts) {
  return facts.is_windows() ? "PATH" : "LD_LIBRARY_PATH";
}

inline const char* driver_library(const Facts& facts) {
  return facts.is_windows() ? "nvcuda.dll" : "libcuda.so.1";
}

// Returns "cublas" for "libcublas.so.12" and for "cublas64_12.dll".
inline std::string library_stem(const std::string& library) {
  const std::string stem = library.substr(0, library.find('.'));
  if (library.ends_with(".dll")) {
    return stem.substr(0, std::min(stem.find("64_"), stem.find('_')));
  }
  return stem.starts_with("lib") ? stem.substr(3) : stem;
}

}  // namespace provision

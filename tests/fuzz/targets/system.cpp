// A line that serves as a file's name, and then the text of each file that describes a system.

#include "doctor/machine/start_up_files.hpp"
#include "fuzz/support/files.hpp"
#include "fuzz/support/target.hpp"
#include "host/accounts.hpp"
#include "host/facts.hpp"
#include "host/kernels.hpp"
#include "host/platform.hpp"
#include "host/posix/mount_table.hpp"
#include "host/wsl_driver.hpp"
#include "inspect/library_path.hpp"
#include "kinds/service/unit_files.hpp"

namespace provision::fuzz {
namespace {

MemoryFiles system_with(const std::string& name, std::string_view text) {
  MemoryFiles files;
  for (const char* path :
       {"/etc/os-release", "/bin/sh", "/etc/default/grub", "/boot/grub/grubenv",
        "/boot/vmlinuz-6.1", "/lib/modules/6.1/modules.dep", "/proc/1/cgroup",
        "/proc/driver/nvidia/version", "/proc/driver/nvidia/gpus/0/information", "/etc/ld.so.conf",
        "/etc/ld.so.cache", "/usr/lib/libcuda.so.1", "/etc/environment", "/home/a/.bashrc",
        "/usr/lib/systemd/system/a.service", "/usr/lib/wsl/drivers/nv.inf_0/nv.inf",
        "/usr/lib/wsl/drivers/nv.inf_0/libcuda.so.1.1"}) {
    files.put(path, text);
  }
  files.put("/sys/bus/pci/devices/0/vendor", "0x10de");
  files.put("/sys/bus/pci/devices/0/class", "0x030000");
  if (is_file_name(name)) {
    files.put("/lib/modules/" + name + "/vmlinuz", "");
    files.put("/lib/modules/6.1/updates/" + name, "");
    files.put("/usr/src/" + name + "/dkms.conf", "");
    files.put("/usr/local/" + name + "/version.txt", "");
  }
  return files;
}

void check_accounts(const std::string& name, std::string_view text) {
  write_scratch("accounts/etc/passwd", text);
  const Path root = write_scratch("accounts/etc/group", text).parent().parent();
  const host::Accounts accounts{host::Files(root)};
  require(accounts.find_gid("root").has_value(), "a tree has the group root");
  if (const auto user = accounts.find_user(name)) {
    require(includes(user->groups, user->gid), "a user is in their own group");
  }
}

void fuzz_system(std::string_view input) {
  const std::string name = take_line(input);
  const MemoryFiles files = system_with(name, input);
  const host::Probe probe(files);
  const Facts facts{.family = "linux", .arch = "x86_64"};
  accepts([&] { host::gather_facts(files, input.starts_with("\177ELF")); });
  host::newest_wsl_driver(probe);
  accepts([&] { std::ignore = inspect::LibraryPath(files, facts, {}).find("libcuda.so.1"); });
  accepts([&] { doctor::read_start_up_files(probe, User{.home = Path("/home/a")}, {}); });
  accepts([&] { find_unit(files, "a.service"); });
  accepts([&] { host::restrictions_at(host::parse_mount_table(input), Path("/a/b")); });
  accepts([&] { check_accounts(name, input); });
  host::read_variables(split(input, '\0'));
}

const Registration k_system("system", fuzz_system);

}  // namespace
}  // namespace provision::fuzz

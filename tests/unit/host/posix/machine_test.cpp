// These cases cover what the host layer finds out: facts, accounts and the process's surroundings.

#include <fcntl.h>
#include <sys/ioctl.h>

#include "host/accounts.hpp"
#include "host/facts.hpp"
#include "host/process.hpp"
#include "host/system.hpp"
#include "privileges.hpp"
#include "support/scratch_folder.hpp"

namespace provision::host {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

class TreeTest : public testing::Test {
 protected:
  void put(const std::string& path, std::string_view content = "") const {
    files.make_folders(Path(path).parent());
    files.write(Path(path), content);
  }

  void put_device(const std::string& address, const char* vendor, const char* kind) const {
    const std::string folder = "/sys/devices/pci/" + address;
    put(folder + "/vendor", vendor);
    put(folder + "/class", kind);
    put(folder + "/device", "0x1b06\n");
    files.make_folders(Path("/sys/bus/pci/devices"));
    files.make_link(Path("/sys/bus/pci/devices") / address, "../../../devices/pci/" + address);
  }

  [[nodiscard]] Facts machine() const { return gather_facts(files, false); }

  ScratchFolder scratch;
  Files files{scratch.path()};
};

using FactsTest = TreeTest;
using AccountsTest = TreeTest;

TEST_F(FactsTest, ReadsOsReleaseAsAShellWould) {
  put("/usr/lib/os-release", "ID=fallback\n");
  EXPECT_EQ(machine().os, "fallback");

  put("/etc/os-release", R"(ID=pop # a remark
#ID=other
ID_LIKE="ubuntu debian"
VERSION_ID='18.04'
VERSION_CODENAME=bionic
PRETTY_NAME="It's \"#1\" \$5 \n"
)");
  const Facts facts = machine();
  EXPECT_EQ(facts.os, "pop");
  EXPECT_THAT(facts.os_like, ElementsAre("ubuntu", "debian"));
  EXPECT_EQ(facts.release, "18.04");
  EXPECT_EQ(facts.codename, "bionic");
  EXPECT_EQ(facts.description, R"(It's "#1" $5 \n)");
}

TEST_F(FactsTest, PrefersTheSystemsOwnPackageManager) {
  EXPECT_EQ(machine().package_manager, "");
  put("/usr/bin/yum");
  EXPECT_EQ(machine().package_manager, "yum");
  put("/usr/bin/dnf");
  put("/usr/bin/apt-get");
  EXPECT_EQ(machine().package_manager, "apt");
  put("/etc/os-release", "ID=rocky\nID_LIKE=\"rhel centos fedora\"\n");
  EXPECT_EQ(machine().package_manager, "dnf");
}

TEST_F(FactsTest, FindsOnlyNvidiaDisplayFunctions) {
  put_device("0000:00:02.0", "0x8086\n", "0x030000\n");
  put_device("0000:01:00.0", "0x10de\n", "0x030000\n");
  put_device("0000:01:00.1", "0x10de\n", "0x040300\n");
  put_device("0000:02:00.0", "0x10de\n", "0x030200\n");
  put("/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: \t\t GTX 1080 Ti\nIRQ: \t 9\n");
  EXPECT_THAT(machine().gpus, ElementsAre(FieldsAre("0000:01:00.0", "0x1b06", "GTX 1080 Ti"),
                                          FieldsAre("0000:02:00.0", "0x1b06", "")));
}

TEST_F(FactsTest, ReadsTheDriverVersionInEachWording) {
  EXPECT_FALSE(machine().has_driver);
  put("/sys/module/nvidia/version", "430.50\n");
  EXPECT_EQ(machine().driver, "430.50");
  put("/proc/driver/nvidia/version",
      "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19 01:15:15 UTC 2023\n"
      "GCC version:  gcc version 12.2.0\n");
  EXPECT_EQ(machine().driver, "535.104.05");
  put("/proc/driver/nvidia/version",
      "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build\n");
  EXPECT_EQ(machine().driver, "550.54.14");
  EXPECT_TRUE(machine().has_driver);
}

TEST_F(FactsTest, TellsWslFromAContainerOnIt) {
  const auto kind = [&] { return std::pair(machine().wsl, machine().container); };
  EXPECT_THAT(kind(), FieldsAre(false, false));
  put("/proc/sys/kernel/osrelease", "5.10.16.3-microsoft-standard-WSL2\n");
  put("/run/systemd/container", "wsl\n");
  put("/usr/lib/wsl/lib/libcuda.so.1");
  EXPECT_THAT(kind(), FieldsAre(true, false));
  EXPECT_TRUE(machine().has_driver);
  EXPECT_EQ(machine().driver, "");
  put("/.dockerenv");
  EXPECT_THAT(kind(), FieldsAre(false, true));
  put("/run/WSL/1_interop");
  EXPECT_THAT(kind(), FieldsAre(true, false));
}

TEST_F(FactsTest, UnderWslTheDriverIsTheNewestThatWindowsHasStored) {
  put("/proc/sys/kernel/osrelease", "5.10.16.3-microsoft-standard-WSL2\n");
  put("/usr/lib/wsl/lib/libcuda.so.1");
  const auto store = [&](const std::string& name, const std::string& version, const char* file) {
    const std::string folder = "/usr/lib/wsl/drivers/" + name + ".inf_amd64_0123/";
    put(folder + name + ".inf", "[Version]\r\nDriverVer   = 03/12/2024, " + version + "\r\n");
    put(folder + file);
  };
  store("nvhda", "1.4.19.9999", "nvhda64v.sys");
  EXPECT_EQ(machine().driver_on_disk, "");
  store("nv_dispi", "31.0.15.5106", "libcuda.so.1.1");
  store("nvlti", "30.0.14.7111", "libcuda.so.1.1");
  EXPECT_EQ(machine().driver_on_disk, "551.06");
  store("nvmi", "%VERSION%", "libcuda.so.1.1");
  EXPECT_EQ(machine().driver_on_disk, "");
}

TEST_F(FactsTest, UnderWslTheDriversInfMayBeLatin1OrUtf16) {
  put("/proc/sys/kernel/osrelease", "5.10.16.3-microsoft-standard-WSL2\n");
  put("/usr/lib/wsl/lib/libcuda.so.1");
  const std::string folder = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_0123/";
  put(folder + "libcuda.so.1.1");
  const std::string latin1 = "; \xa9 NVIDIA\r\nDriverVer = 03/12/2024, 31.0.15.5106\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char byte : latin1) {
    utf16 += {byte, '\0'};
  }
  for (const auto& inf : {latin1, utf16}) {
    put(folder + "nv_dispi.inf", inf);
    EXPECT_EQ(machine().driver_on_disk, "551.06");
  }
}

TEST_F(FactsTest, AnImageHasItsOwnArchitectureAndNothingOfAMachine) {
  EXPECT_EQ(gather_facts(files, true).arch + "\n", run({.command = {{"uname", "-m"}}}).out);
  put("/bin/dash", {"\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\3\0\267\0", 20});
  files.make_link(Path("/bin/sh"), "/bin/dash");
  put("/.dockerenv");
  put("/proc/sys/kernel/osrelease", "4.4.0-Microsoft\n");
  put("/sys/module/nvidia/version", "430.50\n");
  put_device("0000:01:00.0", "0x10de\n", "0x030000\n");

  const Facts facts = gather_facts(files, true);
  EXPECT_EQ(facts.arch, "aarch64");
  EXPECT_TRUE(facts.image);
  EXPECT_EQ(facts.kernel, "");
  EXPECT_FALSE(facts.wsl || facts.container || facts.has_driver || !facts.gpus.empty());
}

TEST_F(FactsTest, WhatCannotBeReadIsUnknown) {
  files.make_folders(Path("/proc/sys/kernel/osrelease"));
  files.make_link(Path("/sys"), "sys");
  EXPECT_EQ(machine().kernel, "");
  EXPECT_TRUE(machine().gpus.empty());
}

TEST_F(AccountsTest, ATreeAlwaysHasRootAndSeesNewUsers) {
  const Accounts accounts(files);
  EXPECT_EQ(accounts.find_user("root").value().home.str(), "/root");
  EXPECT_EQ(accounts.group_name(0), "root");
  EXPECT_FALSE(accounts.find_user("ada"));

  put("/etc/passwd", "broken\n#old:x:1000:1::/:\nada:x:1000:100:Ada:/home/ada/:/bin/zsh\n");
  put("/etc/group", "users:x:100:ada\nvideo:x:44:bob,ada\naudio:x:29:adam\n");
  const auto ada = FieldsAre("ada", 1000, 100, ElementsAre(100, 44), Path("/home/ada"), "/bin/zsh");
  EXPECT_THAT(accounts.find_user("ada").value(), ada);
  EXPECT_THAT(accounts.find_user("1000").value(), ada);
  EXPECT_EQ(accounts.find_uid("ada"), 1000);
  EXPECT_EQ(accounts.find_gid("video"), 44);
}

TEST_F(AccountsTest, ANumberNeedsNoEntry) {
  for (const Accounts& accounts : {Accounts(), Accounts(files)}) {
    EXPECT_EQ(accounts.find_uid("424242"), 424242);
    EXPECT_EQ(accounts.find_gid("4294967295"), std::nullopt);
    EXPECT_EQ(accounts.user_name(424242), "424242");
    EXPECT_EQ(accounts.user_name(0), "root");
    EXPECT_EQ(accounts.find_gid("root"), 0);
    EXPECT_THAT(accounts.find_user("0").value().groups, testing::Contains(0));
    EXPECT_FALSE(accounts.find_user("424242"));
  }
}

TEST_F(AccountsTest, TheCurrentUserNeedsNoEntry) {
  REQUIRE_ROOT();
  in_own_process([] {
    become_guest();
    setenv("HOME", "/srv/me", 1);
    EXPECT_THAT(current_user(),
                FieldsAre("4242", 4242, 4243, ElementsAre(4243, 4244), Path("/srv/me"), ""));
  });
}

TEST(System, ReadsInputUpToItsLimit) {
  const ScratchFolder scratch;
  const Path file = scratch.path() / "recipe";
  Files().write(file, "12345");
  EXPECT_THAT([&] { read_input(file.str(), 4); }, fails_with("limit of 4 B"));
  EXPECT_THAT([&] { read_input(scratch.path().str(), 4); }, fails_with("Is a directory"));
  in_own_process([&] {
    dup2(open(file.str().c_str(), O_RDONLY), STDIN_FILENO);
    EXPECT_EQ(read_input("-", 5), "12345");
  });
}

TEST(System, DescribesItsProcess) {
  EXPECT_EQ(own_executable().name(), "test_host");
  EXPECT_THAT(utc_timestamp(), testing::MatchesRegex("2[0-9-]{9}T[0-9:]{8}Z"));
  in_own_process([] {
    setenv("TMPDIR", "", 1);
    EXPECT_EQ(environment_variable("TMPDIR"), std::nullopt);
    EXPECT_EQ(temporary_folder().str(), "/tmp");
    setenv("TMPDIR", "/var/tmp/", 1);
    EXPECT_EQ(temporary_folder().str(), "/var/tmp");
    ASSERT_EQ(chdir("/usr"), 0);
    EXPECT_EQ(working_folder().str(), "/usr");
  });
}

TEST(System, AsksItsControllingTerminal) {
  in_own_process([] {
    setsid();
    EXPECT_EQ(read_terminal_line(), std::nullopt);

    const int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    ASSERT_EQ(unlockpt(keyboard), 0);
    dup2(open(ptsname(keyboard), O_RDWR), STDERR_FILENO);
    EXPECT_TRUE(is_terminal(Stream::err));
    EXPECT_EQ(terminal_columns(), 80);
    const winsize size{24, 132, 0, 0};
    ioctl(keyboard, TIOCSWINSZ, &size);
    EXPECT_EQ(terminal_columns(), 132);
    ASSERT_EQ(write(keyboard, "yes\nno\n", 7), 7);
    EXPECT_EQ(read_terminal_line(), "yes");
    EXPECT_EQ(read_terminal_line(), "no");
  });
}

TEST(Library, FindsSymbolsOrSaysWhyNot) {
  const Library maths("libm.so.6");
  EXPECT_EQ(reinterpret_cast<double (*)(double)>(maths.find("sqrt"))(49), 7);
  EXPECT_EQ(maths.find("no_such_symbol"), nullptr);
  EXPECT_THAT([] { return Library("libgone.so.1"); },
              fails_with("cannot load libgone.so.1: cannot open shared object file"));
}

}  // namespace
}  // namespace provision::host

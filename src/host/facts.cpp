#include "host/facts.hpp"

#include <map>

#include "base/error.hpp"
#include "host/system.hpp"

namespace provision::host {
namespace {

constexpr size_t k_longest_probe = size_t{64} * 1024;

// Containers and hardened kernels hide or forbid much of /proc and /sys. What cannot be seen
// counts as not there.
class Probe {
 public:
  explicit Probe(const FileView& files) : m_files(files) {}

  [[nodiscard]] std::string start(const std::string& path, size_t size) const {
    return or_default([&] { return m_files.read_start(Path(path), size).value_or(""); });
  }
  [[nodiscard]] std::string text(const std::string& path) const {
    return std::string(trim(start(path, k_longest_probe)));
  }
  [[nodiscard]] Strings list(const std::string& path) const {
    return or_default([&] { return m_files.list(Path(path)); });
  }
  [[nodiscard]] bool has(const std::string& path) const {
    return or_default([&] { return m_files.follow(Path(path)).exists(); });
  }

 private:
  template <typename Look>
  static std::invoke_result_t<Look> or_default(const Look& look) {
    try {
      return look();
    } catch (const Error&) {
      return {};
    }
  }

  const FileView& m_files;
};

// os-release(5) quotes as a shell does, and expands nothing.
std::string unquote(std::string_view text) {
  std::string value;
  char quote = '\0';
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool escapes =
        c == '\\' && i + 1 < text.size() &&
        (quote == '\0' || (quote == '"' && contains("$`\"\\", text.substr(i + 1, 1))));
    if (escapes) {
      value += text[++i];
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && text.substr(i).starts_with(" #")) {
      break;
    } else {
      value += c;
    }
  }
  return value;
}

void read_os_release(const FileView& files, Facts& facts) {
  auto text = files.read(Path("/etc/os-release"));
  if (!text) {
    text = files.read(Path("/usr/lib/os-release"));
  }
  std::map<std::string, std::string> values;
  for (const auto& line : split_lines(text.value_or(""))) {
    if (const size_t equals = line.find('='); equals != std::string::npos) {
      values[std::string(trim(line.substr(0, equals)))] = unquote(trim(line.substr(equals + 1)));
    }
  }
  facts.os = values["ID"];
  facts.os_like = split_words(values["ID_LIKE"]);
  facts.release = values["VERSION_ID"];
  facts.codename = values["VERSION_CODENAME"];
  facts.description = values["PRETTY_NAME"];
}

std::string find_package_manager(const Probe& probe, const Facts& facts) {
  // Debian packages dnf, and Fedora packages apt: the system's own comes first.
  const bool uses_rpm =
      facts.os == "fedora" || includes(facts.os_like, "fedora") || includes(facts.os_like, "rhel");
  for (const auto& name : uses_rpm ? Strings{"dnf", "yum", "apt"} : Strings{"apt", "dnf", "yum"}) {
    const std::string program = name == "apt" ? "apt-get" : name;
    if (probe.has("/usr/bin/" + program) || probe.has("/bin/" + program)) {
      return name;
    }
  }
  return {};
}

// The offsets and machine numbers are those of elf(5) and <elf.h>.
std::string elf_architecture(std::string_view header) {
  if (header.size() < 20 || !header.starts_with("\177ELF")) {
    return {};
  }
  const bool little_endian = header[5] == 1;
  const auto low = static_cast<unsigned char>(header[little_endian ? 18 : 19]);
  const auto high = static_cast<unsigned char>(header[little_endian ? 19 : 18]);
  switch (high * 256 + low) {
    case 3:
      return "i686";
    case 21:
      return little_endian ? "ppc64le" : "ppc64";
    case 22:
      return "s390x";
    case 40:
      return "armv7l";
    case 62:
      return "x86_64";
    case 183:
      return "aarch64";
    case 243:
      return "riscv64";
    default:
      return {};
  }
}

std::string image_architecture(const Probe& probe) {
  for (const char* program : {"/bin/sh", "/usr/bin/env", "/bin/ls"}) {
    if (std::string name = elf_architecture(probe.start(program, 20)); !name.empty()) {
      return name;
    }
  }
  return {};
}

bool is_container(const Probe& probe) {
  // A WSL distribution that was imported from an image keeps that image's /.dockerenv.
  if (probe.has("/run/WSL")) {
    return false;
  }
  if (probe.has("/.dockerenv") || probe.has("/run/.containerenv") || probe.has("/.singularity.d")) {
    return true;
  }
  if (const std::string manager = probe.text("/run/systemd/container"); !manager.empty()) {
    return manager != "wsl";
  }
  const std::string groups = probe.text("/proc/1/cgroup");
  return contains(groups, "/docker") || contains(groups, "/kubepods") || contains(groups, "/lxc") ||
         probe.has("/run/secrets/kubernetes.io");
}

std::string gpu_name(const Probe& probe, const std::string& address) {
  constexpr std::string_view k_label = "Model:";
  const std::string text = probe.text("/proc/driver/nvidia/gpus/" + address + "/information");
  for (const auto& line : split_lines(text)) {
    if (line.starts_with(k_label)) {
      return std::string(trim(line.substr(k_label.size())));
    }
  }
  return {};
}

std::vector<Gpu> find_gpus(const Probe& probe) {
  std::vector<Gpu> gpus;
  for (const auto& address : probe.list("/sys/bus/pci/devices")) {
    const std::string device = "/sys/bus/pci/devices/" + address;
    // Class 3 is display. A card's audio and USB functions, and NVSwitches, have others.
    if (probe.text(device + "/vendor") == "0x10de" &&
        probe.text(device + "/class").starts_with("0x03")) {
      gpus.push_back({address, probe.text(device + "/device"), gpu_name(probe, address)});
    }
  }
  return gpus;
}

// The two kernel modules word the line differently, but in both its first dotted number is it.
std::string driver_version(const Probe& probe) {
  const std::string text = probe.text("/proc/driver/nvidia/version");
  for (const auto& word : split_words(text.substr(0, text.find('\n')))) {
    if (contains(word, ".") && word.find_first_not_of("0123456789.") == std::string::npos) {
      return word;
    }
  }
  return probe.text("/sys/module/nvidia/version");
}

void read_machine(const Probe& probe, Facts& facts) {
  facts.kernel = probe.text("/proc/sys/kernel/osrelease");
  facts.boot_id = probe.text("/proc/sys/kernel/random/boot_id");
  facts.container = is_container(probe);
  // A container on WSL has its kernel, and can be lent its driver, but is not WSL.
  const bool wsl_kernel = contains(to_lower(facts.kernel), "microsoft");
  facts.wsl = wsl_kernel && !facts.container;
  facts.gpus = find_gpus(probe);
  facts.driver = driver_version(probe);
  facts.has_driver =
      !facts.driver.empty() || (wsl_kernel && probe.has("/usr/lib/wsl/lib/libcuda.so.1"));
}

}  // namespace

Facts gather_facts(const FileView& files, bool image) {
  const Probe probe(files);
  Facts facts{.family = "linux", .image = image};
  read_os_release(files, facts);
  facts.package_manager = find_package_manager(probe, facts);
  facts.arch = image ? image_architecture(probe) : probe.text("/proc/sys/kernel/arch");
  if (facts.arch.empty()) {
    facts.arch = machine_architecture();
  }
  if (!image) {
    read_machine(probe, facts);
  }
  return facts;
}

}  // namespace provision::host

#include "host/kernels.hpp"

#include "host/probe.hpp"

namespace provision::host {
namespace {

// Debian calls NVIDIA's module nvidia-current, and Ubuntu 16.04 nvidia_384.
bool is_name_of(const std::string& module, const std::string& name) {
  const std::string plain = replace_all(name, "_", "-");
  if (module != "nvidia" || !plain.starts_with("nvidia-")) {
    return plain == replace_all(module, "_", "-");
  }
  const Strings parts = split(plain, '-');
  return std::all_of(parts.begin() + 1, parts.end(), [](const std::string& part) {
    return includes(Strings{"current", "open", "tesla", "legacy", "srv"}, part) ||
           parse_number(part.substr(0, 1));
  });
}

std::string module_in(const Path& file) {
  const std::string name = file.name();
  const size_t end = name.rfind(".ko");
  return end != std::string::npos && (name.ends_with(".ko") || name[end + 3] == '.')
             ? name.substr(0, end)
             : "";
}

void search(const Probe& probe, const Path& folder, const std::string& module, ModuleFiles& found) {
  for (const auto& name : probe.list(folder.str())) {
    const Path path = folder / name;
    const FileType type = probe.type(path.str());
    const std::string held = module_in(path);
    const bool is_it = is_name_of(module, held);
    if (type == FileType::directory) {
      search(probe, path, module, found);
    } else if (probe.has(path.str())) {
      if (is_it) {
        found.files.push_back(path);
      }
    } else if (type == FileType::link &&
               (is_it || replace_all(held, "_", "-").starts_with(module + "-"))) {
      found.dangling.push_back(path);
    }
  }
}

// Returns the value of the last line that sets `name`.
std::string setting_in(const std::string& text, const std::string& name) {
  std::string value;
  for (const auto& line : split_lines(text)) {
    value = line.starts_with(name + "=") ? line.substr(name.size() + 1) : value;
  }
  return value;
}

std::string default_entry(const Probe& probe) {
  const std::string entry = setting_in(probe.text("/etc/default/grub"), "GRUB_DEFAULT");
  return contains(entry, "saved") ? setting_in(probe.text("/boot/grub2/grubenv") + "\n" +
                                                   probe.text("/boot/grub/grubenv"),
                                               "saved_entry")
                                  : entry;
}

}  // namespace

bool is_older(const std::string& left, const std::string& right) {
  const auto padded = [](std::string_view text) {
    constexpr size_t k_width = 20;
    std::string result;
    while (!text.empty()) {
      const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
      result.append(digits == 0 ? 0 : k_width - std::min(digits, k_width), '0');
      // 1160.el7 comes before its update 1160.2.1.el7.
      result += digits == 0 && text.front() > '9' ? "!" : "";
      result += text.substr(0, std::max<size_t>(digits, 1));
      text.remove_prefix(std::max<size_t>(digits, 1));
    }
    return result;
  };
  return padded(left) < padded(right);
}

std::string boot_kernel(const FileView& files, const std::string& running) {
  const Probe probe(files);
  Strings kernels = probe.list("/lib/modules");
  const bool has_running = includes(kernels, running);
  // A removed kernel can leave its folder behind.
  std::erase_if(kernels, [&](const std::string& kernel) {
    return !probe.has("/boot/vmlinuz-" + kernel) &&
           !probe.has("/lib/modules/" + kernel + "/vmlinuz");
  });
  if (kernels.empty()) {
    return has_running ? running : "";
  }
  std::ranges::sort(kernels, is_older);
  std::ranges::reverse(kernels);
  const std::string entry = kernels.size() > 1 ? default_entry(probe) : "";
  const auto chosen =
      std::ranges::find_if(kernels, [&](const std::string& each) { return contains(entry, each); });
  return chosen == kernels.end() ? kernels.front() : *chosen;
}

ModuleFiles module_files(const FileView& files, const std::string& kernel,
                         const std::string& module) {
  const Probe probe(files);
  const Path top = Path("/lib/modules") / kernel;
  ModuleFiles found;
  for (const char* folder : {"updates", "extra", "weak-updates"}) {
    search(probe, top / folder, module, found);
  }
  // The kernel's own folder is too large to walk.
  const std::string index =
      found.usable() ? "" : probe.start((top / "modules.dep").str(), SIZE_MAX);
  const std::string start = module.substr(0, module.find_first_of("-_"));
  for (const auto& line : split_lines(index)) {
    const std::string file = line.substr(0, line.find(':'));
    if (contains(file, start) && is_name_of(module, module_in(top / file)) &&
        probe.has((top / file).str())) {
      found.files.push_back(top / file);
    }
  }
  return found;
}

std::optional<ModuleSource> module_source(const FileView& files, const std::string& module) {
  const Probe probe(files);
  std::optional<ModuleSource> newest;
  for (const auto& name : probe.list("/usr/src")) {
    const size_t dash = name.rfind('-');
    const ModuleSource source{name.substr(0, dash), name.substr(dash + 1), Path("/usr/src") / name};
    if (is_name_of(module, source.name) && probe.has((source.folder / "dkms.conf").str()) &&
        (!newest || is_older(newest->version, source.version))) {
      newest = source;
    }
  }
  return newest;
}

std::string driver_library_version(const FileView& files, const std::string& architecture) {
  const Probe probe(files);
  for (const std::string& folder :
       Strings{"/usr/lib/" + architecture + "-linux-gnu", "/usr/lib64", "/usr/lib64/nvidia"}) {
    for (const std::string& library : Strings{"libnvidia-ml.so.", "libcuda.so."}) {
      const std::string name = probe.real_name((Path(folder) / (library + "1")).str());
      std::string version = name.starts_with(library) ? name.substr(library.size()) : "";
      if (contains(version, ".") && version.find_first_not_of("0123456789.") == std::string::npos) {
        return version;
      }
    }
  }
  return {};
}

const Strings& rival_modules() {
  static const Strings k_modules{"nouveau", "nova_core"};
  return k_modules;
}

Path sys_folder(const std::string& module) {
  return Path("/sys/module") / replace_all(module, "-", "_");
}

}  // namespace provision::host

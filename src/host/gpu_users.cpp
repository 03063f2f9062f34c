#include "host/gpu_users.hpp"

#include <array>

#include "host/probe.hpp"
#include "util/error.hpp"

namespace provision::host {
namespace {

// These programs hold the cards open to serve or to watch them, and run no user's work.
constexpr auto k_daemons = std::to_array<std::string_view>(
    {// The driver's own.
     "nvidia-persistenced", "nv-fabricmanager", "nvidia-powerd", "nvidia-cuda-mps-control",
     "nvidia-gridd", "nvidia-imex", "nvidia-topologyd", "nvidia-vgpu-mgr", "nvidia-vgpud",
     // These are monitors. Several exporters run nvidia-smi for each reading.
     "nv-hostengine", "dcgm-exporter", "nvidia_gpu_exporter", "nvidia-smi", "nvtop", "nvitop",
     "nvitop-exporter", "gpustat", "gpud", "telegraf", "collectd", "gmond", "zabbix_agent2",
     // These are Kubernetes's agents.
     "nvidia-device-plugin", "gpu-feature-discovery"});

// Returns the names of the files that a process may have been started as: its program, its first
// argument, and its second, which is the script where the program is an interpreter.
Strings whole_names(const Path& folder, const Probe& probe) {
  // The kernel adds this once an upgrade has replaced the file.
  Strings names{replace_all(probe.link_name((folder / "exe").str()), " (deleted)", "")};
  Strings arguments = split(probe.text((folder / "cmdline").str()), '\0');
  arguments.resize(2);
  for (const auto& argument : arguments) {
    names.push_back(argument.substr(argument.rfind('/') + 1));
  }
  return names;
}

bool is_daemon(const std::string& name, const Path& folder, const Probe& probe) {
  constexpr size_t k_longest_name = 15;  // The kernel cuts a process's name to this length.
  if (name.size() < k_longest_name) {
    return includes(k_daemons, name);
  }
  return std::ranges::any_of(whole_names(folder, probe), [&](const std::string& whole) {
    return whole.starts_with(name) && includes(k_daemons, whole);
  });
}

bool is_gpu(const FileView& files, const Path& descriptor) {
  try {
    return files.inspect(descriptor).link_target.starts_with("/dev/nvidia");
  } catch (const Error&) {
    return false;  // It was closed just now.
  }
}

std::optional<GpuProcess> look_at(uint64_t pid, const FileView& files, const Accounts& accounts) {
  const Path folder = Path("/proc") / std::to_string(pid);
  try {
    if (std::ranges::none_of(files.list(folder / "fd"), [&](const std::string& number) {
          return is_gpu(files, folder / "fd" / number);
        })) {
      return std::nullopt;
    }
    const std::string name(trim(files.read(folder / "comm").value_or("")));
    if (is_daemon(name, folder, Probe(files))) {
      return std::nullopt;
    }
    return GpuProcess{pid, accounts.user_name(files.inspect(folder).uid), name};
  } catch (const Error&) {
    return std::nullopt;  // It has ended, or is another user's.
  }
}

}  // namespace

std::vector<GpuProcess> gpu_processes(const FileView& files, const Accounts& accounts) {
  std::vector<GpuProcess> found;
  for (const auto& name : files.list(Path("/proc"))) {
    const auto pid = parse_number(name);
    if (const auto process = pid ? look_at(*pid, files, accounts) : std::nullopt) {
      found.push_back(*process);
    }
  }
  std::ranges::sort(found, {}, &GpuProcess::pid);
  return found;
}

}  // namespace provision::host

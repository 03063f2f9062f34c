#include "host/gpu_users.hpp"

#include <array>

#include "base/error.hpp"

namespace provision::host {
namespace {

// They hold the cards open for as long as the machine runs, and do nobody's work.
bool is_daemon(std::string_view name) {
  constexpr size_t k_longest_name = 15;  // The kernel cuts it there.
  constexpr std::array<std::string_view, 10> k_daemons{
      "nvidia-persistenced",     "nv-fabricmanager", "nv-hostengine", "nvidia-powerd",
      "nvidia-cuda-mps-control", "nvidia-gridd",     "nvidia-imex",   "nvidia-topologyd",
      "nvidia-vgpu-mgr",         "nvidia-vgpud"};
  return std::ranges::any_of(
      k_daemons, [&](std::string_view daemon) { return daemon.substr(0, k_longest_name) == name; });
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
    if (is_daemon(name)) {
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

#include "host/wsl_driver.hpp"

#include <fmt/core.h>

#include "host/kernels.hpp"
#include "util/encoding.hpp"
#include "util/error.hpp"

namespace provision::host {
namespace {

// The release is in a line such as "DriverVer = 03/12/2024, 31.0.15.5186".
std::string release_in(const Probe& probe, const std::string& path) {
  std::string inf;
  best_effort([&] { inf = decode_if_marked(path, probe.start(path, k_longest_probe)); });
  for (const auto& line : split_lines(inf)) {
    if (const Strings fields = split(line.substr(0, line.find(';')), ',');
        fields.size() == 2 && trim(fields[0]).starts_with("DriverVer")) {
      return nvidia_release_of(trim(fields[1]));
    }
  }
  return {};
}

}  // namespace

std::string nvidia_release_of(std::string_view windows_version) {
  const Strings numbers = split(windows_version, '.');
  const auto third = numbers.size() == 4 ? parse_number(numbers[2]) : std::nullopt;
  const auto fourth = numbers.size() == 4 ? parse_number(numbers[3]) : std::nullopt;
  if (!third || !fourth || *fourth > 9999) {
    return {};
  }
  return fmt::format("{}.{:02}", *third % 10 * 100 + *fourth / 100, *fourth % 100);
}

std::string newest_wsl_driver(const Probe& probe) {
  const std::string store = "/usr/lib/wsl/drivers/";
  std::string newest;
  // A folder is named after its INF file: nv_dispi.inf_amd64_HASH.
  for (const auto& name : probe.list(store)) {
    const std::string folder = store + name + "/";
    if (!name.starts_with("nv") || !probe.has(folder + "libcuda.so.1.1")) {
      continue;
    }
    const std::string release =
        release_in(probe, folder + name.substr(0, name.find(".inf")) + ".inf");
    if (release.empty()) {
      return {};  // It may be the newest.
    }
    newest = newest.empty() || is_older(newest, release) ? release : newest;
  }
  return newest;
}

}  // namespace provision::host

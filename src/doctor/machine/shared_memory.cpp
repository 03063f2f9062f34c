#include <fmt/core.h>

#include "doctor/machine/checks.hpp"

namespace provision::doctor {

// NCCL passes data between cards through /dev/shm, of which Docker gives a container 64 MB.
void check_shared_memory(Context& context) {
  constexpr std::string_view k_dockers_default = "size=65536k";
  if (!context.running || !context.has_card || !context.python ||
      context.python->frameworks.empty()) {
    return;
  }
  bool is_small = false;
  for (const auto& line : split_lines(context.probe.text("/proc/mounts"))) {
    // A later mount at one place hides an earlier one.
    if (const Strings words = split_words(line); words.size() > 3 && words[1] == "/dev/shm") {
      is_small = includes(split(words[3], ','), k_dockers_default);
    }
  }
  const Strings nodes = context.probe.list("/dev");
  const auto cards = std::ranges::count_if(nodes, [](const std::string& name) {
    return name.starts_with("nvidia") && parse_number(name.substr(6));
  });
  if (is_small && cards > 1) {
    context.found(
        {"shm-too-small", {fmt::format("/dev/shm holds 64 MB, and there are {} cards", cards)}});
  } else if (is_small) {
    context.note("/dev/shm holds 64 MB, which data loaders may outgrow (shm-too-small).");
  }
}

}  // namespace provision::doctor

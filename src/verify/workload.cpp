#include "verify/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace provision::verify {
namespace {

constexpr uint32_t k_untouched = 0xdeadbeef;

}  // namespace

Workload::Workload(uint32_t seed)
    : m_a(k_count), m_b(k_count), m_poison(size_t{k_blocks} * k_block_size, k_untouched) {
  std::mt19937 random(seed);
  std::ranges::generate(m_a, std::ref(random));
  std::ranges::generate(m_b, std::ref(random));
  for (uint32_t i = 0; i < k_count; ++i) {
    m_poison[i] = ~answer(i);
  }
}

// In integers alone, and apart from the kernel's source, so that the two check each other.
uint32_t Workload::answer(uint32_t index) const {
  const uint32_t x = m_a[index];
  const uint32_t y = m_b[k_count - 1 - index];
  return x * y + (x ^ y) + (x % 2048) * (y % 2048) + index % 4096;
}

std::optional<std::string> Workload::find_fault(const Words& output) const {
  if (output == m_poison) {
    return "the kernel did not run: its output is as it was before the launch";
  }
  uint32_t wrong = 0;
  uint32_t first = 0;
  for (uint32_t i = 0; i < k_count; ++i) {
    if (output.at(i) != answer(i) && wrong++ == 0) {
      first = i;
    }
  }
  if (wrong > 0) {
    return fmt::format(
        "wrong answer in {} of {} results; at index {} the GPU has {:#010x} and the CPU {:#010x}",
        wrong, k_count, first, output[first], answer(first));
  }
  if (!std::equal(output.begin() + k_count, output.end(), m_poison.begin() + k_count,
                  m_poison.end())) {
    return "the kernel wrote past the end of its output";
  }
  return std::nullopt;
}

}  // namespace provision::verify

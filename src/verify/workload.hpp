#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace provision::verify {

using Words = std::vector<uint32_t>;

// What the kernel in kernels.cu is given, and what it must make of that.
class Workload {
 public:
  static constexpr const char* k_kernel_name = "provision_mix";
  static constexpr uint32_t k_block_size = 256;
  // Enough to reach every multiprocessor. The last block is not full.
  static constexpr uint32_t k_count = 1'000'003;
  static constexpr uint32_t k_blocks = (k_count + k_block_size - 1) / k_block_size;

  explicit Workload(uint32_t seed);

  [[nodiscard]] const Words& a() const { return m_a; }
  [[nodiscard]] const Words& b() const { return m_b; }
  // The output before the launch, a word for each thread: every result in it is wrong.
  [[nodiscard]] const Words& poison() const { return m_poison; }

  // What is wrong with the output after the launch, if anything.
  [[nodiscard]] std::optional<std::string> find_fault(const Words& output) const;

 private:
  [[nodiscard]] uint32_t answer(uint32_t index) const;

  Words m_a;
  Words m_b;
  Words m_poison;
};

}  // namespace provision::verify

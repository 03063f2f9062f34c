#include "gpu/nvidia/answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "gpu/nvidia/card.hpp"
#include "util/error.hpp"

namespace provision::verify {
namespace {

// This is a 64-bit linear congruential generator (Knuth's MMIX), several times as fast as
// std::mt19937.
class Random {
 public:
  explicit Random(uint32_t seed) : m_state(seed) { next(); }

  uint32_t next() {
    m_state = m_state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<uint32_t>(m_state >> 32U);
  }

 private:
  uint64_t m_state;
};

std::string shown(uint32_t word) {
  return fmt::format("{:#010x}", word);
}

std::string shown(float number) {
  return fmt::format("{}", number);
}

template <typename Word>
void require_written(std::span<const Word> gpu) {
  if (std::ranges::all_of(gpu,
                          [](Word word) { return std::bit_cast<uint32_t>(word) == k_unwritten; })) {
    throw Error("the GPU did nothing: its output is as it was before");
  }
}

template <typename Word>
void require_same(std::span<const Word> gpu, std::span<const Word> cpu) {
  const auto first = std::ranges::mismatch(gpu, cpu);
  if (first.in2 == cpu.end()) {
    return;
  }
  require_written(gpu);
  size_t wrong = 0;
  for (size_t i = 0; i < cpu.size(); ++i) {
    wrong += gpu[i] == cpu[i] ? 0 : 1;
  }
  throw Error(fmt::format(
      "wrong answer in {} of {} results; at index {} the GPU has {} and the CPU {}", wrong,
      cpu.size(), first.in1 - gpu.begin(), shown(*first.in1), shown(*first.in2)));
}

// The sum is taken modulo 2^64. There is none unless all are whole numbers that a float holds
// exactly.
std::optional<uint64_t> weighted_sum(std::span<const float> numbers,
                                     const std::vector<uint64_t>& weights) {
  uint64_t sum = 0;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const int64_t whole = std::abs(numbers[i]) < 0x1p24F ? static_cast<int64_t>(numbers[i]) : 0;
    if (static_cast<float>(whole) != numbers[i]) {
      return std::nullopt;
    }
    sum += static_cast<uint64_t>(whole) * weights[i];
  }
  return sum;
}

[[noreturn]] void report_row(const Product& product, size_t row, std::span<const float> gpu) {
  for (size_t column = 0;; ++column) {
    float sum = 0;
    for (size_t k = 0; k < product.depth; ++k) {
      sum += product.a[row * product.depth + k] * product.b[k * product.columns + column];
    }
    if (sum != gpu[column] || column + 1 == gpu.size()) {
      throw Error(fmt::format("wrong answer: in row {}, column {} the GPU has {} and the CPU {}",
                              row, column, gpu[column], sum));
    }
  }
}

}  // namespace

Words random_words(size_t count, uint32_t seed) {
  Random random(seed);
  Words words(count);
  std::ranges::generate(words, [&] { return random.next(); });
  return words;
}

Floats random_whole_floats(size_t count, uint32_t seed) {
  Random random(seed);
  Floats numbers(count);
  std::ranges::generate(numbers, [&] { return static_cast<float>(random.next() % 127) - 63; });
  return numbers;
}

void require_equal(std::span<const uint32_t> gpu, std::span<const uint32_t> cpu) {
  require_same(gpu, cpu);
}

void require_equal(std::span<const float> gpu, std::span<const float> cpu) {
  require_same(gpu, cpu);
}

Product Product::random(unsigned size, uint32_t seed) {
  Product product{size - 1, size - 4, size - 8};
  product.a = random_whole_floats(size_t{product.rows} * product.depth, seed);
  product.b = random_whole_floats(size_t{product.depth} * product.columns, ~seed);
  return product;
}

// This is Freivalds's test: (a b) w = a (b w). With odd weights, one wrong result in a row always
// shows.
void Product::require_answer(std::span<const float> gpu) const {
  require_written(gpu);
  std::vector<uint64_t> weights;
  for (const uint32_t word : random_words(columns, rows)) {
    weights.push_back(uint64_t{word} * 2 + 1);
  }
  std::vector<uint64_t> weighted_b;
  weighted_b.reserve(depth);
  for (size_t k = 0; k < depth; ++k) {
    weighted_b.push_back(
        weighted_sum(std::span(b).subspan(k * columns, columns), weights).value_or(0));
  }
  for (size_t row = 0; row < rows; ++row) {
    const auto results = gpu.subspan(row * columns, columns);
    if (weighted_sum(results, weights) !=
        weighted_sum(std::span(a).subspan(row * depth, depth), weighted_b)) {
      report_row(*this, row, results);
    }
  }
}

}  // namespace provision::verify

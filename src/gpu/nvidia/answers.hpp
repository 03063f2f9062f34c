#pragma once

#include <cstdint>
#include <span>
#include <vector>

// These functions make seeded input, and check a GPU's answer on the CPU. Each check throws an
// Error that tells where the answer is wrong.
namespace provision::verify {

using Words = std::vector<uint32_t>;
using Floats = std::vector<float>;

Words random_words(size_t count, uint32_t seed);
// Returns whole numbers from -63 to 63. Up to 4096 of their products add up exactly in a float, in
// any order, and also in TF32.
Floats random_whole_floats(size_t count, uint32_t seed);

void require_equal(std::span<const uint32_t> gpu, std::span<const uint32_t> cpu);
void require_equal(std::span<const float> gpu, std::span<const float> cpu);

// This is a (rows x depth) times b (depth x columns). Both are stored row by row.
struct Product {
  unsigned rows;
  unsigned columns;
  unsigned depth;
  Floats a;
  Floats b;

  // The three dimensions are near `size` but differ, so that none can be mistaken for another.
  static Product random(unsigned size, uint32_t seed);

  [[nodiscard]] size_t results() const { return size_t{rows} * columns; }
  [[nodiscard]] double operations() const { return 2.0 * rows * columns * depth; }
  // Checks every result, which takes no longer than reading them.
  void require_answer(std::span<const float> gpu) const;
};

}  // namespace provision::verify

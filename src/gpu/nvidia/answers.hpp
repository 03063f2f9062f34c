#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Seeded input, and the CPU's judgement of what a GPU made of it. Each judge throws an Error that
// tells where the answer is wrong.
namespace provision::verify {

using Words = std::vector<uint32_t>;
using Floats = std::vector<float>;

Words random_words(size_t count, uint32_t seed);
// Whole numbers from -63 to 63. Up to 4096 of their products add up exactly in a float, in any
// order, and also in TF32.
Floats random_whole_floats(size_t count, uint32_t seed);

void require_equal(std::span<const uint32_t> gpu, std::span<const uint32_t> cpu);
void require_equal(std::span<const float> gpu, std::span<const float> cpu);

// a (rows x depth) times b (depth x columns), stored row by row.
struct Product {
  unsigned rows;
  unsigned columns;
  unsigned depth;
  Floats a;
  Floats b;

  // Of about that size, and of three different ones, so that none can pass for another.
  static Product random(unsigned size, uint32_t seed);

  [[nodiscard]] size_t results() const { return size_t{rows} * columns; }
  [[nodiscard]] double operations() const { return 2.0 * rows * columns * depth; }
  // Judges every result, in the time that it takes to read them.
  void require_answer(std::span<const float> gpu) const;
};

}  // namespace provision::verify

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "gpu/nvidia/answers.hpp"
#include "gpu/nvidia/card.hpp"
#include "gpu/nvidia/kernel_sizes.hpp"

namespace provision::verify {
namespace {

unsigned groups_of(unsigned size, unsigned count) {
  return (count + size - 1) / size;
}

// The length is odd, so that the last block is not full.
unsigned vector_length(const Card& card, Depth depth) {
  const auto wanted = by_depth<size_t>(depth, 1U << 21U, 1U << 24U, 1U << 26U);
  return static_cast<unsigned>(std::min(wanted, card.room(depth) / 16) - 2) | 1U;
}

// The buffer has k_block_size spare words, which no kernel may touch.
class GuardedOutput {
 public:
  GuardedOutput(const Card& card, size_t count)
      : m_buffer(card.driver(), count + k_block_size), m_count(count) {}

  [[nodiscard]] DevicePointer address() const { return m_buffer.address(); }

  [[nodiscard]] Floats read() const {
    if (m_buffer.read<uint32_t>(m_count) != Words(k_block_size, k_unwritten)) {
      throw Error("the kernel wrote past the end of its output");
    }
    return m_buffer.read<float>(0, m_count);
  }

 private:
  Buffer m_buffer;
  size_t m_count;
};

struct Timed {
  Floats results;
  double seconds;
};

Timed multiply(const Card& card, const Product& product) {
  const Buffer a(card.driver(), product.a);
  const Buffer b(card.driver(), product.b);
  const GuardedOutput out(card, product.results());
  Handle kernel = card.kernel("provision_multiply");
  const unsigned tiles =
      groups_of(k_tile_size, product.rows) * groups_of(k_tile_size, product.columns);
  const double seconds = card.time([&] {
    card.launch(kernel, tiles, a.address(), b.address(), out.address(), product.rows,
                product.columns, product.depth);
  });
  return {out.read(), seconds};
}

Pass moved(const std::string& what, double bytes, double seconds) {
  const double rate = giga_rate(bytes, seconds);
  return {fmt::format("{}, {} GB/s", what, rate), {{"gb_per_s", rate}}};
}

}  // namespace

double giga_rate(double amount, double seconds) {
  const double rate = amount / seconds / 1e9;
  const double scale = std::pow(10, std::max(0.0, 2 - std::floor(std::log10(rate))));
  return std::round(rate * scale) / scale;
}

Pass check_addition(const Card& card, Depth depth) {
  const unsigned count = vector_length(card, depth);
  // Thirds and sevenths fill the mantissa. A GPU rounds a sum just as a CPU does.
  Floats left = random_whole_floats(count, card.number());
  Floats right = random_whole_floats(count, ~card.number());
  Floats sums(count);
  for (size_t i = 0; i < count; ++i) {
    left[i] /= 3;
    right[i] /= 7;
    sums[i] = left[i] + right[i];
  }
  const Buffer a(card.driver(), left);
  const Buffer b(card.driver(), right);
  const GuardedOutput out(card, count);
  Handle kernel = card.kernel("provision_add");
  const double seconds = card.time([&] {
    card.launch(kernel, groups_of(k_block_size, count), a.address(), b.address(), out.address(),
                count);
  });
  require_equal(out.read(), sums);
  return moved(fmt::format("{} sums", count), 3.0 * count * sizeof(float), seconds);
}

Pass check_small_product(const Card& card, Depth /*depth*/) {
  const Product product{2, 2, 3, {1, 2, 3, 4, 5, 6}, {1, 2, 3, 4, 5, 6}};
  const Timed timed = multiply(card, product);
  const Floats& out = timed.results;
  product.require_answer(out);
  return {fmt::format("[[1,2,3],[4,5,6]] x [[1,2],[3,4],[5,6]] = [[{},{}],[{},{}]]", out[0], out[1],
                      out[2], out[3]),
          {{"gflop_per_s", giga_rate(product.operations(), timed.seconds)}}};
}

Pass check_large_product(const Card& card, Depth depth) {
  // A slow card that drives a display must finish before the driver's watchdog ends the kernel.
  const auto size_for_speed =
      256U * card.driver().attribute(Attribute::multiprocessors, card.device());
  const auto size_for_room = static_cast<unsigned>(std::sqrt(card.room(depth) / 16));
  const Product product = Product::random(
      std::min({by_depth(depth, 1408U, 4096U, 4096U), size_for_speed, size_for_room}),
      card.number());
  const Timed timed = multiply(card, product);
  product.require_answer(timed.results);
  const double rate = giga_rate(product.operations(), timed.seconds);
  return {fmt::format("{}x{} by {}x{}, {} GFLOP/s", product.rows, product.depth, product.depth,
                      product.columns, rate),
          {{"gflop_per_s", rate}}};
}

Pass check_reduction(const Card& card, Depth depth) {
  const unsigned count = vector_length(card, depth);
  const Words words = random_words(count, card.number());
  const unsigned blocks = 8U * card.driver().attribute(Attribute::multiprocessors, card.device());
  const Buffer in(card.driver(), words);
  const Buffer partial(card.driver(), blocks);
  const Buffer total(card.driver(), 1);
  Handle kernel = card.kernel("provision_reduce");
  const double seconds = card.time([&] {
    card.launch(kernel, blocks, in.address(), partial.address(), count);
    card.launch(kernel, 1, partial.address(), total.address(), blocks);
  });
  require_equal(total.read<uint32_t>(), Words{std::accumulate(words.begin(), words.end(), 0U)});
  return moved(fmt::format("the sum of {} numbers", count), 1.0 * count * sizeof(uint32_t),
               seconds);
}

}  // namespace provision::verify

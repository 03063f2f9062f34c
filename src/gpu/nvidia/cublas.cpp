#include <fmt/core.h>

#include <cmath>

#include "gpu/nvidia/answers.hpp"
#include "gpu/nvidia/card.hpp"

namespace provision::verify {
namespace {

constexpr Function<Handle*> k_create{"cublasCreate_v2"};
constexpr Function<Handle, int*> k_version{"cublasGetVersion_v2"};
// It takes two transpositions, m, n and k, and then alpha, A, B, beta and C. Each matrix has a
// stride.
constexpr Function<Handle, int, int, unsigned, unsigned, unsigned, const float*, DevicePointer,
                   unsigned, DevicePointer, unsigned, const float*, DevicePointer, unsigned>
    k_multiply{"cublasSgemm_v2"};

class Cublas final : public Api {
 public:
  using Api::Api;

 protected:
  // Older releases cannot name their own errors.
  [[noreturn]] void fail(const char* symbol, int code) const override {
    const std::map<int, std::string> names{{1, "NOT_INITIALIZED"}, {3, "ALLOC_FAILED"},
                                           {7, "INVALID_VALUE"},   {8, "ARCH_MISMATCH"},
                                           {11, "MAPPING_ERROR"},  {13, "EXECUTION_FAILED"},
                                           {14, "INTERNAL_ERROR"}, {15, "NOT_SUPPORTED"}};
    const auto name = names.find(code);
    throw Error(fmt::format(
        "{} returned {} ({})", symbol,
        name == names.end() ? "an unnamed error" : "CUBLAS_STATUS_" + name->second, code));
  }
};

}  // namespace

Pass check_cublas(const Card& card, const std::string& library, Reporter& reporter) {
  const Cublas cublas(host::Library(library), reporter);
  Handle handle = nullptr;
  int version = 0;
  cublas.call(k_create, &handle);
  cublas.call(k_version, handle, &version);

  const auto size_for_room = static_cast<unsigned>(std::sqrt(card.room(Depth::standard) / 64));
  const Product product = Product::random(std::min(2048U, size_for_room), card.number());
  const Buffer a(card.driver(), product.a);
  const Buffer b(card.driver(), product.b);
  const Buffer out(card.driver(), product.results());
  const float one = 1;
  const float zero = 0;
  // cuBLAS reads matrices column by column, so it is given b times a.
  const double seconds = card.time([&] {
    cublas.call(k_multiply, handle, 0, 0, product.columns, product.rows, product.depth, &one,
                b.address(), product.columns, a.address(), product.depth, &zero, out.address(),
                product.columns);
  });
  product.require_answer(out.read<float>());
  const double rate = giga_rate(product.operations(), seconds);
  return {fmt::format("cuBLAS {}: {}x{} by {}x{}, {} GFLOP/s", version, product.rows, product.depth,
                      product.depth, product.columns, rate),
          {{"gflop_per_s", rate}, {"version", version}}};
}

}  // namespace provision::verify

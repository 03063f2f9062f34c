// What needs no driver. tests/functional/test_verify.py runs the probes against a stand-in.

#include <gmock/gmock.h>

#include <cmath>

#include "gpu/nvidia/answers.hpp"
#include "gpu/nvidia/ptx.hpp"
#include "util/error.hpp"

namespace provision::verify {
namespace {

Floats multiply(const Product& product) {
  Floats out(product.results());
  for (size_t i = 0; i < out.size(); ++i) {
    for (size_t k = 0; k < product.depth; ++k) {
      out[i] += product.a[i / product.columns * product.depth + k] *
                product.b[k * product.columns + i % product.columns];
    }
  }
  return out;
}

TEST(Product, AnyWrongResultIsFound) {
  const Product product = Product::random(14, 1);
  const Floats right = multiply(product);
  EXPECT_NO_THROW(product.require_answer(right));
  for (size_t i = 0; i < right.size(); ++i) {
    for (const float error : {1.0F, 0.25F, -0x1p23F, 1e30F, NAN}) {
      Floats out = right;
      out[i] += error;
      EXPECT_THROW(product.require_answer(out), Error) << i << " " << error;
    }
  }
}

TEST(Product, AnswerForOneGpuDoesNotServeAnother) {
  EXPECT_THROW(Product::random(14, 1).require_answer(multiply(Product::random(14, 0))), Error);
}

Strings headers_for(int capability) {
  Strings headers;
  for (const auto& ptx : ptx_candidates(capability)) {
    const size_t start = ptx.find(".version");
    headers.push_back(join(split_words(ptx.substr(start, ptx.find(".address_size") - start)), " "));
  }
  return headers;
}

TEST(Ptx, OffersOnlyFallbacksThatTheCardCanRun) {
  EXPECT_EQ(headers_for(37), (Strings{".version 5.0 .target sm_35", ".version 5.0 .target sm_30"}));
  EXPECT_EQ(headers_for(70).back(), ".version 5.0 .target sm_50");
  EXPECT_EQ(headers_for(120).back(), ".version 6.3 .target sm_75");
}

}  // namespace
}  // namespace provision::verify

// cuDNN 8 and 9 load their other parts on first use, so only a convolution proves them.

#include <fmt/core.h>

#include "gpu/nvidia/answers.hpp"
#include "gpu/nvidia/card.hpp"

namespace provision::verify {
namespace {

// These calls and numbers are the same from cuDNN 5 to 9.
constexpr int k_float = 0;
constexpr int k_channels_first = 0;
constexpr int k_cross_correlation = 1;
// This algorithm is exact for whole numbers, unlike Winograd's method or an FFT.
constexpr int k_implicit_gemm = 0;

constexpr Function<Handle*> k_create_cudnn{"cudnnCreate"};
constexpr Function<Handle*> k_create_tensor{"cudnnCreateTensorDescriptor"};
constexpr Function<Handle*> k_create_filter{"cudnnCreateFilterDescriptor"};
constexpr Function<Handle*> k_create_convolution{"cudnnCreateConvolutionDescriptor"};
// It takes the layout, the type and four sizes.
constexpr Function<Handle, int, int, int, int, int, int> k_set_tensor{"cudnnSetTensor4dDescriptor"};
// It takes the type, the layout and four sizes.
constexpr Function<Handle, int, int, int, int, int, int> k_set_filter{"cudnnSetFilter4dDescriptor"};
// It takes padding, stride and dilation in pairs, the mode, and from cuDNN 6 on the type.
constexpr Function<Handle, int, int, int, int, int, int, int, int> k_set_convolution{
    "cudnnSetConvolution2dDescriptor"};
// It takes the input, the filter, the convolution, the output and the algorithm.
constexpr Function<Handle, Handle, Handle, Handle, Handle, int, size_t*> k_workspace_size{
    "cudnnGetConvolutionForwardWorkspaceSize"};
// It takes alpha, the input, the filter, the convolution, the algorithm, the workspace, beta and
// the output.
constexpr Function<Handle, const float*, Handle, DevicePointer, Handle, DevicePointer, Handle, int,
                   DevicePointer, size_t, const float*, Handle, DevicePointer>
    k_convolve{"cudnnConvolutionForward"};

constexpr int k_images = 4;
constexpr int k_channels = 8;
constexpr int k_side = 32;
constexpr int k_filters = 16;
constexpr int k_filter_side = 3;
constexpr int k_out_side = k_side - k_filter_side + 1;

class Cudnn final : public Api {
 public:
  using Api::Api;

  [[nodiscard]] std::string version() const {
    const size_t number = reinterpret_cast<size_t (*)()>(find("cudnnGetVersion"))();
    const size_t major_unit = number < 90000 ? 1000 : 10000;
    return fmt::format("{}.{}.{}", number / major_unit, number % major_unit / 100, number % 100);
  }

  [[nodiscard]] Handle make(Function<Handle*> create) const {
    Handle made = nullptr;
    call(create, &made);
    return made;
  }

 protected:
  [[noreturn]] void fail(const char* symbol, int code) const override {
    const char* name = reinterpret_cast<const char* (*)(int)>(find("cudnnGetErrorString"))(code);
    throw Error(fmt::format("{} returned {} ({})", symbol, name, code));
  }
};

float convolve_at(const Floats& images, const Floats& filters, int index) {
  const int x = index % k_out_side;
  const int y = index / k_out_side % k_out_side;
  const int filter = index / k_out_side / k_out_side % k_filters;
  const int image = index / k_out_side / k_out_side / k_filters;
  constexpr int k_weights = k_channels * k_filter_side * k_filter_side;
  float sum = 0;
  for (int i = 0; i < k_weights; ++i) {
    const int channel = image * k_channels + i / k_filter_side / k_filter_side;
    const int row = channel * k_side + y + i / k_filter_side % k_filter_side;
    sum += images[row * k_side + x + i % k_filter_side] * filters[filter * k_weights + i];
  }
  return sum;
}

}  // namespace

Pass check_cudnn(const Card& card, const std::string& library, Reporter& reporter) {
  const Cudnn cudnn(host::Library(library), reporter);
  Handle handle = cudnn.make(k_create_cudnn);
  Handle input = cudnn.make(k_create_tensor);
  Handle output = cudnn.make(k_create_tensor);
  Handle filter = cudnn.make(k_create_filter);
  Handle convolution = cudnn.make(k_create_convolution);
  cudnn.call(k_set_tensor, input, k_channels_first, k_float, k_images, k_channels, k_side, k_side);
  cudnn.call(k_set_tensor, output, k_channels_first, k_float, k_images, k_filters, k_out_side,
             k_out_side);
  cudnn.call(k_set_filter, filter, k_float, k_channels_first, k_filters, k_channels, k_filter_side,
             k_filter_side);
  cudnn.call(k_set_convolution, convolution, 0, 0, 1, 1, 1, 1, k_cross_correlation, k_float);

  const Floats images = random_whole_floats(size_t{k_images} * k_channels * k_side * k_side, 1);
  const Floats filters =
      random_whole_floats(size_t{k_filters} * k_channels * k_filter_side * k_filter_side, 2);
  Floats expected(size_t{k_images} * k_filters * k_out_side * k_out_side);
  for (int i = 0; i < std::ssize(expected); ++i) {
    expected[i] = convolve_at(images, filters, i);
  }
  const Buffer x(card.driver(), images);
  const Buffer w(card.driver(), filters);
  const Buffer y(card.driver(), expected.size());
  size_t bytes = 0;
  cudnn.call(k_workspace_size, handle, input, filter, convolution, output, k_implicit_gemm, &bytes);
  const Buffer workspace(card.driver(), bytes / sizeof(float) + 1);
  const float one = 1;
  const float zero = 0;
  cudnn.call(k_convolve, handle, &one, input, x.address(), filter, w.address(), convolution,
             k_implicit_gemm, workspace.address(), bytes, &zero, output, y.address());
  card.driver().call(k_synchronize);
  require_equal(y.read<float>(), expected);
  return {fmt::format("cuDNN {}: a convolution with {} results", cudnn.version(), expected.size())};
}

}  // namespace provision::verify

#include "gpu/nvidia/ptx.hpp"

#include <fmt/core.h>

#include <array>

#include "util/embedded.hpp"
#include "util/error.hpp"

namespace provision::verify {
namespace {

struct Header {
  std::string_view version;
  int target;
};

// The first header serves the cards below clang's oldest target. The others serve a driver that has
// dropped old targets. The kernels use no instruction that differs between them.
constexpr std::array k_other_headers{Header{"5.0", 30}, Header{"5.0", 50}, Header{"6.3", 75}};

std::string with_header(std::string_view ptx, const Header& header) {
  Strings lines = split(ptx, '\n');
  for (auto& line : lines) {
    if (line.starts_with(".version ")) {
      line = fmt::format(".version {}", header.version);
    } else if (line.starts_with(".target ")) {
      line = fmt::format(".target sm_{}", header.target);
    }
  }
  return join(lines, "\n");
}

}  // namespace

Strings ptx_candidates(int capability) {
  const auto ptx = find_embedded("src/gpu/nvidia/kernels.ptx");
  if (!ptx) {
    throw Error("this program was built without src/gpu/nvidia/kernels.ptx");
  }
  Strings candidates{std::string(*ptx)};
  for (const auto& header : k_other_headers) {
    if (header.target <= capability) {
      candidates.push_back(with_header(*ptx, header));
    }
  }
  return candidates;
}

}  // namespace provision::verify

#pragma once

#include <string_view>

#include "util/error.hpp"

namespace provision::verify {

// This reports a failed call to the driver. Its hint is the likely cause.
class CudaError : public Error {
 public:
  // `name` is the driver's own for `code`, and empty if it has none.
  CudaError(std::string_view call, int code, std::string_view name);

  // There is no card, or no real driver to reach it through.
  [[nodiscard]] bool means_no_gpu() const;
  // The driver's compiler refused the PTX, and might take it under another header.
  [[nodiscard]] bool is_refused_ptx() const;
  [[nodiscard]] bool is_invalid_value() const { return m_code == 1; }
  [[nodiscard]] bool is_out_of_memory() const { return m_code == 2; }
  // Older drivers call a card that another program holds an invalid device.
  [[nodiscard]] bool is_unavailable() const { return m_code == 46 || m_code == 101; }

 private:
  int m_code;
};

}  // namespace provision::verify

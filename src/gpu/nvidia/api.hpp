#pragma once

#include <type_traits>

#include "gpu/nvidia/reporter.hpp"
#include "host/library.hpp"

namespace provision::verify {

// NVIDIA's functions are declared with this type, so that building needs no toolkit.
template <typename... Parameters>
struct Function {
  const char* symbol;
  bool is_timed = false;  // It is called while the card's clock runs, so the call is not reported.
};

// This wraps a library whose functions return 0, or the number of an error.
class Api {
 public:
  Api(host::Library library, Reporter& reporter) : m_library(library), m_reporter(reporter) {}
  virtual ~Api() = default;

  // Throws an Error if the call fails, or if the library lacks it.
  template <typename... Parameters>
  void call(Function<Parameters...> function, std::type_identity_t<Parameters>... arguments) const {
    auto* entry = reinterpret_cast<int (*)(Parameters...)>(find(function.symbol));
    if (!function.is_timed) {
      m_reporter.call(function.symbol);
    }
    if (const int code = entry(arguments...); code != 0) {
      fail(function.symbol, code);
    }
  }

  [[nodiscard]] const host::Library& library() const { return m_library; }

 protected:
  [[noreturn]] virtual void fail(const char* symbol, int code) const = 0;

  [[nodiscard]] void* find(const char* symbol) const {
    void* entry = m_library.find(symbol);
    if (entry == nullptr) {
      throw Error(m_library.path() + " has no " + symbol,
                  "another library of that name probably comes first on the library path");
    }
    return entry;
  }

 private:
  host::Library m_library;
  Reporter& m_reporter;
};

}  // namespace provision::verify

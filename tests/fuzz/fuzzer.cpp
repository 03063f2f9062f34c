// libFuzzer's way in. usage: fuzzer --target=NAME [libFuzzer's arguments]

#include <cstdio>
#include <cstdlib>
#include <span>

#include "fuzz/support/target.hpp"
#include "util/secrets.hpp"

namespace {

provision::fuzz::Target g_target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const char* argument : std::span(*arguments, static_cast<size_t>(*count))) {
    for (const auto& [name, target] : provision::fuzz::targets()) {
      g_target = argument == "--target=" + name ? target : g_target;
    }
  }
  if (g_target == nullptr) {
    std::fputs("give --target=NAME, with a name from tests/fuzz/targets\n", stderr);
    std::exit(EXIT_FAILURE);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  provision::forget_secrets();
  g_target({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)

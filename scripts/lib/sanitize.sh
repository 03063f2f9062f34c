# shellcheck shell=bash
# Sourced after machine.sh: the one instrumented build, for the unit tests and the fuzzers.

sanitized=build-sanitize

# Builds the CMake targets that are named.
build_sanitized() {
  install_development_packages ccache clang-14 libclang-rt-14-dev llvm-14 ninja-build
  heading "Building with ASan and UBSan"
  CMAKE_GENERATOR=Ninja cmake -S . -B "$sanitized" -DCMAKE_CXX_COMPILER=clang++-14 \
    -DCMAKE_BUILD_TYPE=None -DPROVISION_{TESTS,SANITIZE}=ON
  cmake --build "$sanitized" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}

# clang 14's ASan cannot start where the kernel scatters mappings as widely as newer ones do.
run_sanitized() {
  local -x ASAN_OPTIONS=handle_abort=1:${ASAN_OPTIONS-} UBSAN_OPTIONS=print_stacktrace=1
  local -x ASAN_SYMBOLIZER_PATH=/usr/lib/llvm-14/bin/llvm-symbolizer
  if setarch --addr-no-randomize true 2>/dev/null; then
    setarch --addr-no-randomize "$@"
  else
    "$@"
  fi
}

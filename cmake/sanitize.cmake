# One instrumented build serves the unit tests and the fuzzers.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "PROVISION_SANITIZE needs clang, for libFuzzer")
endif()
add_compile_options(
  -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
  -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_LIST_DIR}/uncovered.txt)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=address,undefined)

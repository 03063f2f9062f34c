# Objects, since nothing refers to a target: each registers itself.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp targets/*.cpp)
add_library(fuzz_targets OBJECT ${sources})
target_include_directories(fuzz_targets PUBLIC ..)
target_compile_options(fuzz_targets PUBLIC -O0)
target_link_libraries(fuzz_targets PUBLIC provision_cli)
build_by_folder(fuzz_targets)

add_executable(test_fuzz replay.cpp)
target_link_libraries(test_fuzz PRIVATE fuzz_targets GTest::gtest_main)
add_test(NAME fuzz COMMAND test_fuzz WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Every build compiles this, and only an instrumented one has a libFuzzer to link it to.
if(PROVISION_SANITIZE)
  add_executable(fuzzer fuzzer.cpp)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.cpp)
endif()
target_link_libraries(fuzzer PRIVATE fuzz_targets)

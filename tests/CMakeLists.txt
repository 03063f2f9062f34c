find_package(GTest REQUIRED)

# One test program for each folder of tests/unit/, named after the folder of src/ that it tests.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  if(sources AND TARGET provision_${layer})
    add_executable(test_${layer} ${sources})
    target_include_directories(test_${layer} PRIVATE unit)
    target_compile_options(test_${layer} PRIVATE -O0)
    target_link_libraries(test_${layer} PRIVATE provision_${layer} GTest::gmock GTest::gtest_main)
    add_test(NAME ${layer} COMMAND test_${layer} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

add_subdirectory(standin)

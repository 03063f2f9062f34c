find_package(GTest REQUIRED)

# One test program for each folder of tests/unit/, named after the folder of src/ that it tests.
# What lies in posix/ or windows/ there is for that platform alone.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS
     RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(layer IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/unit/${layer}/${other_platform}/")
  if(sources AND TARGET provision_${layer})
    add_executable(test_${layer} ${sources})
    target_include_directories(test_${layer} PRIVATE unit)
    target_compile_options(test_${layer} PRIVATE -O0)
    target_link_libraries(test_${layer} PRIVATE provision_${layer} GTest::gmock GTest::gtest_main)
    build_by_folder(test_${layer})
    add_test(NAME ${layer} COMMAND test_${layer} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()

add_library(fake_disk STATIC unit/support/fake_disk.cpp unit/support/fake_drive.cpp)
target_include_directories(fake_disk PRIVATE unit)
target_link_libraries(fake_disk PUBLIC provision_host)
build_by_folder(fake_disk)
target_link_libraries(test_engine PRIVATE fake_disk)
target_link_libraries(test_host PRIVATE fake_disk)

if(WIN32)
  add_executable(puppet puppet/puppet.cpp)
  target_link_libraries(puppet PRIVATE provision_host)
  add_dependencies(test_host puppet)
else()
  add_subdirectory(fuzz)
endif()
add_subdirectory(standin)

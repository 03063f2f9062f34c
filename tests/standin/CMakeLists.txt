# libcuda.so.1, for tests to put on LD_LIBRARY_PATH.
add_library(standin_cuda MODULE libcuda.cpp)
set_target_properties(standin_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
target_link_libraries(standin_cuda PRIVATE provision_options)
target_compile_options(standin_cuda PRIVATE -D__global__=)

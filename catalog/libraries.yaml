# The libraries that frameworks load from each toolkit. src/catalog/tables.cpp describes each key.
# The names on Windows are from TensorFlow's logs there, and from NVIDIA's path finder.
libraries:
  - {cuda: 8.0, linux: [libcudart.so.8.0, libcublas.so.8.0, libcufft.so.8.0, libcurand.so.8.0, libcusolver.so.8.0],
     windows: [cudart64_80.dll, cublas64_80.dll, cufft64_80.dll, curand64_80.dll, cusolver64_80.dll], source: &logs "public logs and import errors of TensorFlow 1.4, 1.12 and 2.1"}
  - {cuda: 9.0, linux: [libcudart.so.9.0, libcublas.so.9.0, libcufft.so.9.0, libcurand.so.9.0, libcusolver.so.9.0],
     windows: [cudart64_90.dll, cublas64_90.dll, cufft64_90.dll, curand64_90.dll, cusolver64_90.dll], source: *logs}
  - {cuda: 9.2, linux: [libcudart.so.9.2, libcublas.so.9.2, libcufft.so.9.2, libcurand.so.9.2, libcusolver.so.9.2], source: &forge "the files of conda-forge's cudatoolkit"}
  - {cuda: 10.0, linux: [libcudart.so.10.0, libcublas.so.10.0, libcufft.so.10.0, libcurand.so.10.0, libcusolver.so.10.0, libcusparse.so.10.0],
     windows: [cudart64_100.dll, cublas64_100.dll, cufft64_100.dll, curand64_100.dll, cusolver64_100.dll, cusparse64_100.dll], source: *forge}
  - {cuda: 10.1, linux: [libcudart.so.10.1, libcublas.so.10, libcufft.so.10, libcurand.so.10, libcusolver.so.10, libcusparse.so.10],
     windows: [cudart64_101.dll, cublas64_10.dll, cufft64_10.dll, curand64_10.dll, cusolver64_10.dll, cusparse64_10.dll], source: *logs}
  - {cuda: 10.2, linux: [libcudart.so.10.2, libcublas.so.10, libcufft.so.10, libcurand.so.10, libcusolver.so.10, libcusparse.so.10],
     windows: [cudart64_102.dll, cublas64_10.dll, cufft64_10.dll, curand64_10.dll, cusolver64_10.dll, cusparse64_10.dll], source: *forge}
  - {cuda: 11.0, linux: [libcudart.so.11.0, libcublas.so.11, libcublasLt.so.11, libcufft.so.10, libcurand.so.10, libcusolver.so.10, libcusparse.so.11],
     windows: [cudart64_110.dll, cublas64_11.dll, cublasLt64_11.dll, cufft64_10.dll, curand64_10.dll, cusolver64_10.dll, cusparse64_11.dll], source: &finder "NVIDIA/cuda-python, the path finder's list of sonames"}
  - {cuda: ">= 11.1, <= 11", linux: [libcudart.so.11.0, libcublas.so.11, libcublasLt.so.11, libcufft.so.10, libcurand.so.10, libcusolver.so.11, libcusparse.so.11],
     windows: [cudart64_110.dll, cublas64_11.dll, cublasLt64_11.dll, cufft64_10.dll, curand64_10.dll, cusolver64_11.dll, cusparse64_11.dll], source: *finder}
  # The wheels of JAX bring no cuRAND, and recent TensorFlow does not ask for it.
  - {cuda: 12, linux: [libcudart.so.12, libcublas.so.12, libcublasLt.so.12, libcufft.so.11, libcusolver.so.11, libcusparse.so.12],
     windows: [cudart64_12.dll, cublas64_12.dll, cublasLt64_12.dll, cufft64_11.dll, cusolver64_11.dll, cusparse64_12.dll], source: *finder}
  - {cuda: 13, linux: [libcudart.so.13, libcublas.so.13, libcublasLt.so.13, libcufft.so.12, libcusolver.so.12, libcusparse.so.12],
     windows: [cudart64_13.dll, cublas64_13.dll, cublasLt64_13.dll, cufft64_12.dll, cusolver64_12.dll, cusparse64_12.dll], source: the files of CUDA 13.0}

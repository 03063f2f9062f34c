# `driver` is the lowest Linux driver that runs the toolkit's programs. `ptxas` is the wheel with
# the assembler that XLA needs and conda's runtime package lacks.
cuda:
  - version: "11.8"
    driver: 450.80.02
    conda: cudatoolkit
    ptxas: nvidia-cuda-nvcc-cu11==11.8.89
    source: CUDA toolkit release notes, 13.1 edition; conda-forge; NVIDIA's wheel on PyPI

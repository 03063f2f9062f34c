version: 1
name: windows11-conda-cuda11.8-torch
description: The Windows driver, and PyTorch on CUDA 11.8 in a conda environment; TensorFlow needs WSL2
target: {os: windows, release: 11, arch: x86_64}

vars:
  env: cuda
  driver_sha256:                       # for --with driver-hash

stack:
  driver: ">= 551.86"                  # a later one that is there stays
  cuda: {version: 11.8.0, from: conda}
  cudnn: {version: 8.9.7, from: conda}
  python:
    version: "3.11"
    from: conda
    env: ${{ env }}
  pytorch: {version: 2.3.1, from: pip} # the last that runs on cuDNN 8
  jupyter:
    name: ${{ env }}
    display_name: Python 3 (GPU)

extras:
  driver-hash:
    description: Checks driver 551.86 by your hash, not by NVIDIA's signature; --set driver_sha256=HASH
    stack:
      driver: {version: 551.86, sha256: "${{ driver_sha256 }}"}
  pytorch:
    description: As in the WSL2 recipe, so that one command line serves both sides. Here it is always on
    when: {os: windows}
    stack:
      pytorch: {version: 2.3.1, from: pip, with: [torchvision, torchaudio]}
  geospatial:
    description: gdal beside PyTorch, and environments and kernels as in the WSL2 recipe, without cdo
    stack:
      packages: ["conda-forge::gdal", "conda-forge::numpy<2"]   # this PyTorch needs NumPy 1 on Windows
    resources:
      - conda_env:
          name: ${{ env }}-geospatial
          packages: [geospatial, gdal, ipykernel]
      - jupyter_kernel:
          name: ${{ env }}-geospatial
          display_name: Python 3 (geospatial)
          env: ${{ env }}-geospatial
      - conda_env:
          name: ${{ env }}-geotools
          packages: [gdal, nco, awscli, ipykernel]
      - jupyter_kernel:
          name: ${{ env }}-geotools
          display_name: Python 3 (nco)
          env: ${{ env }}-geotools

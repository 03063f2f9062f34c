version: 1
name: wsl2-conda-cuda11.8-tf2.14
description: TensorFlow 2.14 on CUDA 11.8 in a conda environment, with no root; for WSL2 or any Linux with a driver
target: {os: linux, arch: x86_64}

vars:
  env: cuda

stack:
  driver: {from: host}                 # under WSL2 it is Windows's; a Linux driver would break it
  cuda: {version: 11.8.0, from: conda}
  cudnn: {version: 8.9.7, from: conda}
  python:
    version: "3.11"
    from: conda
    env: ${{ env }}
    shell_init: [bash, zsh]
  tensorflow: {version: 2.14.0, from: conda, build: cuda118py311heb1bdc4_0}
  jupyter:
    name: ${{ env }}
    display_name: Python 3 (GPU)

extras:
  pytorch:
    description: PyTorch for CUDA 11.8, with torchvision and torchaudio, in the same environment
    stack:
      pytorch: {version: 2.3.1, from: pip}   # the last that runs on cuDNN 8
  geospatial:
    description: >-
      gdal beside TensorFlow. geospatial does not solve there, and the command-line tools solve
      beside neither, so each gets an environment and a kernel of its own
    stack:
      packages: [gdal]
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
          packages: [gdal, nco, cdo, awscli, ipykernel]
      - jupyter_kernel:
          name: ${{ env }}-geotools
          display_name: Python 3 (nco, cdo)
          env: ${{ env }}-geotools

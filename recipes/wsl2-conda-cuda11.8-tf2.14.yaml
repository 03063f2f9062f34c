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

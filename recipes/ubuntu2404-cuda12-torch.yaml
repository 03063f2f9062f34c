version: 1
name: ubuntu2404-cuda12-torch
description: PyTorch, with NVIDIA's driver and CUDA 12 toolkit; the open kernel module where the cards allow
target: {os: ubuntu, release: 24.04, arch: x86_64}

vars:
  env: torch

stack:
  driver: ">= 570"
  cuda: {version: 12, from: apt}
  python:
    version: 3.12
    from: conda
    env: ${{ env }}
    shell_init: [bash]
  pytorch: ">= 2.7"

verify:
  - {id: nvidia-smi, run: [nvidia-smi, --list-gpus]}

version: 1
name: rocky9-cuda12-jax
description: JAX, with NVIDIA's driver and CUDA 12 toolkit under version locks
target: {os: [rocky, almalinux], release: 9, arch: x86_64}

vars:
  env: jax

stack:
  driver: ">= 570"
  cuda: {version: 12, from: dnf}
  python:
    version: 3.12
    from: conda
    env: ${{ env }}
    shell_init: [bash]
  jax: latest

verify:
  - {id: nvidia-smi, run: [nvidia-smi, --list-gpus]}

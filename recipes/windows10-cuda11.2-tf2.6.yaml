version: 1
name: windows10-cuda11.2-tf2.6
description: TensorFlow 2.6 on NVIDIA's CUDA 11.2 and cuDNN 8.1, with both on the system's Path
target: {os: windows, release: [10, 11], arch: x86_64}

vars:
  env: tf-gpu
  cudnn: 8.1.0                         # 8.2.2, the build for CUDA 11.4, works too
  tensorflow: "2.6"                    # or a candidate: 2.6.0rc2

stack:
  driver: ">= 461.33"                  # the toolkit's own, which is never installed
  cuda: {version: 11.2.2, from: system}
  cudnn: {version: "${{ cudnn }}", from: tarball}
  python: {version: 3.9, env: "${{ env }}"}
  tensorflow: {version: "${{ tensorflow }}", from: pip}

# What the old releases of each framework were built for, which their wheels do not say. Later ones
# are in derived/, and PyTorch's in pytorch.yaml. src/catalog/framework_tables.cpp describes each key.
# Each `glibc`, and the Pythons of TensorFlow to 2.1, follow the wheels on PyPI.
# The `gpus` of TensorFlow 1.6 to 2.3 follow its issue 17445.
tensorflow:
  - {version: 1.0, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 8.0, cudnn: 5.1, package: tensorflow-gpu, source: &tested "tensorflow/docs site/en/install/source.md at 7c36502, pip.md, and the history of gpu.md"}
  - {version: 1.1, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 8.0, cudnn: 5.1, package: tensorflow-gpu, source: *tested}
  - {version: 1.2, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 8.0, cudnn: 5.1, package: tensorflow-gpu, source: *tested}
  - {version: 1.3, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 8.0, cudnn: 6, package: tensorflow-gpu, source: *tested}
  - {version: 1.4, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", advised_python: 3.5, cuda: 8.0, cudnn: 6, package: tensorflow-gpu, source: *tested}
  - {version: 1.5, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, source: *tested}
  - {version: 1.6, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.7, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.8, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.9, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.10, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.11, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, tensorrt: 4, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.12, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.6", cuda: 9.0, cudnn: 7, tensorrt: 4, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.13, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.7", cuda: 10.0, cudnn: 7.4, tensorrt: 5, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.14, python: ">= 2.7, != 3.0, != 3.1, != 3.2, <= 3.7", cuda: 10.0, cudnn: 7.4, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 1.15, python: ">= 2.7, != 3.0, != 3.1, != 3.2, != 3.3, != 3.4, <= 3.7", cuda: 10.0, cudnn: 7.4, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 2.0, python: ">= 2.7, != 3.0, != 3.1, != 3.2, != 3.3, != 3.4, <= 3.7", cuda: 10.0, cudnn: 7.4, package: tensorflow-gpu, gpus: ">= 3.5", source: *tested}
  - {version: 2.1, python: ">= 2.7, != 3.0, != 3.1, != 3.2, != 3.3, != 3.4, <= 3.7", cuda: 10.1, cudnn: 7.6, tensorrt: 6, gpus: ">= 3.5", source: *tested}
  - {version: 2.2, python: ">= 3.5, <= 3.8", cuda: 10.1, cudnn: 7.6, gpus: ">= 3.5", source: *tested}
  - {version: 2.3, python: ">= 3.5, <= 3.8", cuda: 10.1, cudnn: 7.6, gpus: ">= 3.5", source: *tested}
  - {version: 2.4, python: ">= 3.6, <= 3.8", cuda: 11.0, cudnn: 8.0, tensorrt: 7, source: *tested}
  - {version: 2.5, python: ">= 3.6, <= 3.9", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.6, python: ">= 3.6, <= 3.9", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.7, python: ">= 3.7, <= 3.9", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.8, python: ">= 3.7, <= 3.10", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.9, python: ">= 3.7, <= 3.10", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.10, python: ">= 3.7, <= 3.10", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.11, python: ">= 3.7, <= 3.10", cuda: 11.2, cudnn: 8.1, tensorrt: 7, source: *tested}
  - {version: 2.12, python: ">= 3.8, <= 3.11", cuda: 11.8, cudnn: 8.6, source: *tested}
  - {version: 2.13, python: ">= 3.8, <= 3.11", cuda: 11.8, cudnn: 8.6, source: *tested}
  - {version: 2.14, python: ">= 3.9, <= 3.11", cuda: 11.8, cudnn: 8.7, tensorrt: 8, from: conda, source: tensorflow/docs at 7c36502; its and-cuda extra cannot be resolved (tensorflow issue 61986)}

jax_builds:
  - {cuda: 12, nccl: "nvidia-nccl-cu12>=2.18.1", source: the requirements of jax-cuda12-plugin 0.4.30 to 0.12.1 on PyPI}
  - {cuda: 13, nccl: "nvidia-nccl-cu13>=2.27.7", cudnn: 9.12, source: the requirements of jax-cuda13-plugin 0.7.2 to 0.12.1 on PyPI}

# Bounds that old wheels do not declare.
companions:
  - {framework: tensorflow, versions: "<= 2.17", pin: "numpy<2", source: &bounds "Spack packages/py_tensorflow/package.py"}
  - {framework: pytorch, versions: "<= 2.2", pin: "numpy<2", source: pytorch/pytorch issues 107302 and 132179}
  - {framework: tensorflow, versions: "<= 2.8", pin: "protobuf<3.20", tolerates: "protobuf<3.21", source: "Spack packages/py_tensorflow/package.py; github.com/rwth-i6/returnn/issues/1209 for 3.20"}
  - {framework: tensorflow, versions: ">= 2.9, <= 2.11", pin: "protobuf<3.20", source: *bounds}
  - {framework: tensorflow, versions: 2.6, pin: "keras==2.6.*", source: public reports of AlreadyExistsError on import}
  - {framework: tensorflow, versions: ">= 1.6, <= 1.12", pin: "grpcio<=1.40.0", unconfirmed: true, source: "PyPI: the newest wheel for Python 3.5 that pip was offered; 1.41.1 was compiled from source"}

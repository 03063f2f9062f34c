# Wheels on PyPI that hold device code, by the CUDA release that built them.
# bitsandbytes holds code from several releases.

cuda-10:
  - torchvision-0.3.0-cp37-cp37m-manylinux1_x86_64.whl
  - torchvision-0.4.2-cp37-cp37m-manylinux1_x86_64.whl
  - torchvision-0.5.0-cp38-cp38-manylinux1_x86_64.whl
  - torchvision-0.6.1-cp38-cp38-manylinux1_x86_64.whl
  - torchvision-0.7.0-cp38-cp38-manylinux1_x86_64.whl
  - torchvision-0.8.2-cp39-cp39-manylinux1_x86_64.whl
  - torchvision-0.10.1-cp39-cp39-manylinux1_x86_64.whl
  - torchvision-0.12.0-cp39-cp39-manylinux1_x86_64.whl
  - cupy_cuda100-9.6.0-cp39-cp39-manylinux1_x86_64.whl
  - cupy_cuda102-12.3.0-cp311-cp311-manylinux2014_x86_64.whl
  - torchaudio-0.12.1-cp39-cp39-manylinux1_x86_64.whl
cuda-11:
  - torchvision-0.14.1-cp39-cp39-manylinux1_x86_64.whl
  - torchvision-0.15.2-cp311-cp311-manylinux1_x86_64.whl
  - torchaudio-0.13.1-cp39-cp39-manylinux1_x86_64.whl
  - torchaudio-2.0.2-cp311-cp311-manylinux1_x86_64.whl
  - nvidia_curand_cu11-10.3.0.86-py3-none-manylinux2014_x86_64.whl
  - jax_cuda11_plugin-0.4.25-cp311-cp311-manylinux2014_x86_64.whl
  - bitsandbytes-0.35.0-py3-none-any.whl
cuda-12:
  - torchvision-0.16.2-cp311-cp311-manylinux1_x86_64.whl
  - torchvision-0.18.1-cp311-cp311-manylinux1_x86_64.whl
  - torchvision-0.20.1-cp311-cp311-manylinux1_x86_64.whl
  - torchvision-0.22.1-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchvision-0.23.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchvision-0.25.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchaudio-2.1.2-cp311-cp311-manylinux1_x86_64.whl
  - torchaudio-2.5.1-cp311-cp311-manylinux1_x86_64.whl
  - torchaudio-2.8.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchaudio-2.10.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - xformers-0.0.28.post3-cp311-cp311-manylinux_2_28_x86_64.whl
  - xformers-0.0.30-cp311-cp311-manylinux_2_28_x86_64.whl
  - xformers-0.0.35-py39-none-manylinux_2_28_x86_64.whl
  - jax_cuda12_plugin-0.4.23-cp311-cp311-manylinux2014_x86_64.whl
  - jax_cuda12_plugin-0.5.3-cp311-cp311-manylinux2014_x86_64.whl
  - jax_cuda12_plugin-0.10.2-cp311-cp311-manylinux_2_27_x86_64.whl
  - jax_cuda12_plugin-0.10.2-cp311-cp311-manylinux_2_27_aarch64.whl
cuda-13:
  - torchvision-0.26.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchvision-0.29.2-py3-none-manylinux_2_28_x86_64.whl
  - torchvision-0.29.2-py3-none-manylinux_2_28_aarch64.whl
  - torchaudio-2.11.0-cp311-cp311-manylinux_2_28_x86_64.whl
  - torchaudio-2.11.1-py3-none-manylinux_2_28_aarch64.whl
  - jax_cuda13_plugin-0.7.2-cp311-cp311-manylinux_2_27_x86_64.whl
  - jax_cuda13_plugin-0.12.1-cp315-cp315t-manylinux_2_27_x86_64.whl
  - cupy_cuda13x-13.6.0-cp311-cp311-manylinux2014_x86_64.whl
  - nvidia_curand-10.4.5.76-py3-none-manylinux_2_27_x86_64.whl
  - bitsandbytes-0.51.0-py3-none-manylinux_2_24_x86_64.whl

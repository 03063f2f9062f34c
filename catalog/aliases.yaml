# More names for a stack's components. src/catalog/tables.cpp describes each key.
aliases:
  - {component: tensorflow, from: pip, names: [tensorflow-cpu, tf-nightly, tf-nightly-gpu, tf-nightly-cpu], source: PyPI}
  - {component: tensorflow, from: conda, names: [tensorflow-cpu, tensorflow-base], source: conda-forge}
  - {component: pytorch, from: conda, names: [pytorch-cpu, libtorch], source: conda-forge}
  - {component: jax, from: pip, names: [jax-cuda12-plugin, jax-cuda13-plugin], source: PyPI}
  - {component: cuda, from: pip, names: [nvidia-cuda-runtime-cu11, nvidia-cuda-runtime-cu12, nvidia-cuda-runtime, cuda-toolkit], source: PyPI}
  - {component: cuda, from: conda, names: [cuda, cuda-runtime, cuda-libraries, cuda-cudart], source: conda-forge}
  - {component: cudnn, from: pip, names: [nvidia-cudnn-cu11, nvidia-cudnn-cu12, nvidia-cudnn-cu13], source: PyPI}
  - {component: cudnn, from: conda, names: [libcudnn], source: conda-forge}
  - {component: tensorrt, from: pip, names: [tensorrt, nvidia-tensorrt, tensorrt-cu11, tensorrt-cu12, tensorrt-cu13], source: PyPI}

# What the old releases of PyTorch were built for, which their wheels do not say. Later ones are in
# derived/. src/catalog/framework_tables.cpp describes each key.
# Each `glibc`, and the Pythons of releases to 1.11, follow the wheels on PyPI.
# Each `pypi` was read in a wheel there, in torch/version.py.
# The builds for CUDA 10.2 have cuDNN linked in; that release is the one in the names of their conda builds.
# The `gpus` of those for CUDA 10 and 11 follow the list that PyTorch prints for an unsupported card.
pytorch:
  - {version: 1.8.1, torchvision: 0.9.1, torchaudio: 0.8.1, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: &matrix "pytorch/pytorch RELEASE.md; pytorch.github.io previous-versions.md at 02c567a; Spack for the pairs; PyPI for their Pythons"}
  - {version: 1.9.0, torchvision: 0.10.0, torchaudio: 0.9.0, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.9.1, torchvision: 0.10.1, torchaudio: 0.9.1, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.10.0, torchvision: 0.11.1, torchaudio: 0.10.0, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.10.1, torchvision: 0.11.2, torchaudio: 0.10.1, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.10.2, torchvision: 0.11.3, torchaudio: 0.10.2, python: ">= 3.6, <= 3.9", builds: [11.1, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.11.0, torchvision: 0.12.0, torchaudio: 0.11.0, python: ">= 3.7, <= 3.10", builds: [11.3, 10.2], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.12.0, torchvision: 0.13.0, torchaudio: 0.12.0, python: ">= 3.7, <= 3.10", builds: [11.3, 10.2, 11.6], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}
  - {version: 1.12.1, torchvision: 0.13.1, torchaudio: 0.12.1, python: ">= 3.7, <= 3.10", builds: [11.3, 10.2, 11.6], pypi: 10.2, cudnn: 8, pypi_cudnn: 7.6.5, source: *matrix}

# The built-in snapshot was made where PyTorch's index cannot be reached, so these rows stand in for it.
pytorch_builds:
  - {version: 1.13.0, builds: [11.7, 11.6], source: &builds "pytorch/pytorch RELEASE.md; pytorch.github.io previous-versions.md at 02c567a; not read from the index"}
  - {version: 1.13.1, builds: [11.7, 11.6], source: *builds}
  - {version: 2.0.0, builds: [11.7, 11.8], source: *builds}
  - {version: 2.0.1, builds: [11.7, 11.8], source: *builds}
  - {version: 2.1.0, builds: [12.1, 11.8], source: *builds}
  - {version: 2.1.1, builds: [12.1, 11.8], source: *builds}
  - {version: 2.1.2, builds: [12.1, 11.8], source: *builds}
  - {version: 2.2.0, builds: [12.1, 11.8], source: *builds}
  - {version: 2.2.1, builds: [12.1, 11.8], source: *builds}
  - {version: 2.2.2, builds: [12.1, 11.8], source: *builds}
  - {version: 2.3.0, builds: [12.1, 11.8], source: *builds}
  - {version: 2.3.1, builds: [12.1, 11.8], source: *builds}
  - {version: 2.4.0, builds: [12.1, 11.8, 12.4], source: *builds}
  - {version: 2.4.1, builds: [12.1, 11.8, 12.4], source: *builds}
  - {version: 2.5.0, builds: [12.4, 12.1, 11.8], source: *builds}
  - {version: 2.5.1, builds: [12.4, 12.1, 11.8], source: *builds}
  - {version: 2.6.0, builds: [12.4, 11.8, 12.6], source: *builds}
  - {version: 2.7.0, builds: [12.6, 11.8, 12.8], source: *builds}
  - {version: 2.7.1, builds: [12.6, 11.8, 12.8], source: *builds}
  - {version: 2.8.0, builds: [12.8, 12.6, 12.9], source: *builds}
  - {version: 2.9.0, builds: [12.8, 12.6, 13.0], source: *builds}
  - {version: 2.9.1, builds: [12.8, 12.6, 13.0], source: *builds}
  - {version: 2.10.0, builds: [12.8, 12.6, 13.0], source: *builds}
  - {version: 2.11.0, builds: [13.0, 12.8, 12.6], source: *builds}
  - {version: 2.12.0, builds: [13.0, 12.6, 13.2], source: *builds}
  - {version: 2.12.1, builds: [13.0, 12.6, 13.2], source: *builds}
  - {version: 2.13.0, builds: [13.0, 12.6, 13.2], source: *builds}
  - {version: 2.14.0, builds: [13.0, 13.2, 12.6], source: *builds}

pytorch_indexes:
  - {cuda: 10.2, url: "https://download.pytorch.org/whl/cu102", gpus: ">= 3.7", source: &seen "PyTorch's install commands; pytorch issue 190385 for the cards"}
  - {cuda: 11.1, url: "https://download.pytorch.org/whl/cu111", gpus: ">= 3.7", unconfirmed: true, source: &pattern "the pattern of PyTorch's other indexes"}
  - {cuda: 11.3, url: "https://download.pytorch.org/whl/cu113", gpus: ">= 3.7", source: *seen}
  - {cuda: 11.6, url: "https://download.pytorch.org/whl/cu116", gpus: ">= 3.7", source: *seen}
  - {cuda: 11.7, url: "https://download.pytorch.org/whl/cu117", gpus: ">= 3.7", source: *seen}
  - {cuda: 11.8, url: "https://download.pytorch.org/whl/cu118", gpus: ">= 3.7", source: *pattern}
  - {cuda: 12.1, url: "https://download.pytorch.org/whl/cu121", source: *seen}
  - {cuda: 12.4, url: "https://download.pytorch.org/whl/cu124", source: *pattern}
  - {cuda: 12.6, url: "https://download.pytorch.org/whl/cu126", glibc: 2.28, source: "the pattern of PyTorch's other indexes; pytorch pull 141565 for glibc"}
  - {cuda: 12.8, url: "https://download.pytorch.org/whl/cu128", gpus: ">= 7.5", source: *seen}
  - {cuda: 12.9, url: "https://download.pytorch.org/whl/cu129", gpus: ">= 7.5", source: *pattern}
  - {cuda: 13.0, url: "https://download.pytorch.org/whl/cu130", gpus: ">= 7.5", source: *seen}
  - {cuda: 13.2, url: "https://download.pytorch.org/whl/cu132", gpus: ">= 7.5", source: *pattern}

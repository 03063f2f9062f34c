# The packages and the version bounds that provision's code asks for by name. src/catalog/tables.cpp
# describes each key.

# These packages set the version of a component that is no framework.
component_packages:
  - {component: python, from: conda, names: [python], source: &forge conda-forge}
  - {component: cuda, from: conda, names: [cudatoolkit, cuda-version, cuda-toolkit, pytorch-cuda], source: conda-forge; PyTorch's channel}
  - {component: cudnn, from: conda, names: [cudnn], source: *forge}

# <major> stands for the major version of CUDA.
package_names:
  - {name: conda-toolkit, names: [cudatoolkit], source: *forge}
  # The marker only names a version. A toolkit is installed if the runtime is there too.
  - {name: conda-toolkit-marker, names: [cuda-version], source: *forge}
  - {name: conda-toolkit-runtime, names: [cuda-cudart], source: *forge}
  # These outrank the marker, since NVIDIA's channel mixes its versions freely.
  - {name: conda-toolkit-pins, names: [pytorch-cuda], source: &channel PyTorch's channel}
  - {name: conda-cpu-markers, names: [cpuonly], source: *channel}
  - {name: cudnn-wheel, names: [nvidia-cudnn-cu<major>], source: PyPI}
  - {name: plugin-wheel, names: [jax-cuda<major>-plugin], source: PyPI}
  - {name: jupyter-kernel, names: [ipykernel], source: PyPI; conda-forge}
  - {name: nccl-deb, names: [libnccl2], source: the row for nccl in system-packages.yaml}
  - {name: system-pip, names: [python3-pip], source: common knowledge}
  # An older pip cannot install the frameworks' wheels.
  - {name: least-pip, names: ["pip>=19"], source: &none not recorded}
  # These need torch, so `import` gives a file that names one of them the GPU extra.
  - name: brings-pytorch
    names: [accelerate, bitsandbytes, deepspeed, "diffusers[torch]", fastai, flash-attn, kornia, lightning, open-clip-torch, openai-whisper,
            peft, pytorch-lightning, sentence-transformers, timm, torchmetrics, torchvision, "transformers[torch]", trl, ultralytics, vllm, xformers]
    source: the Requires-Dist of their newest releases on PyPI
  # Their wheels on PyPI are compiled for the CUDA of PyPI's torch, so no other build of it serves.
  - {name: tied-to-pypi-pytorch, names: [vllm, xformers], source: "vLLM's installation guide; xFormers' README"}
  # These globs match the packages that may use a GPU without a framework.
  - {name: gpu-packages, names: ["cupy*", "numba*", "nvidia*", "*cuda*", "*gpu*", "*-cu1?*"], source: &ours chosen for provision}

container_engines:
  - {name: docker, packages: [docker.io, docker-ce, docker, moby-engine], cdi_from: "25", default_from: "28.2", source: "the README of cncf-tags/container-device-interface; moby/moby pull request 49963"}
  - {name: containerd, packages: [containerd, containerd.io, docker.io, docker-ce], cdi_from: "1.7", default_from: "2", source: &cdi the README of cncf-tags/container-device-interface}
  - {name: podman, packages: [podman], cdi_from: "4.1", default_from: "4.1", source: *cdi}

thresholds:
  # `provision catalog update` derives these releases. Earlier wheels do not state enough.
  - {name: derived-pytorch, versions: ">= 1.13", source: &stated the metadata of the wheels on PyPI}
  - {name: derived-torchvision, versions: ">= 0.14", source: *stated}
  - {name: derived-torchaudio, versions: ">= 0.13", source: *stated}
  - {name: derived-tensorflow, versions: ">= 2.15", source: *stated}
  - {name: derived-jax, versions: ">= 0.4.30", source: *stated}
  - {name: derived-cudnn, versions: ">= 9", source: *stated}
  - {name: cudnn-is-on-pypi, versions: ">= 11", source: *stated}
  - {name: glibc-allows-executable-stack, versions: "< 2.41", source: "glibc's NEWS for 2.41"}
  # provision runs on no older glibc, so a release's row states only a later one.
  - {name: glibc-is-stated, versions: "> 2.17", source: *ours}
  # With a driver for these toolkits, DCGM needs its CUDA 12 package too for older cards.
  - {name: dcgm-drops-older-cards, versions: 13, source: *none}
  # Before these releases, the package `tensorflow` has no GPU code.
  - {name: main-wheel-has-gpu-code, versions: ">= 2.1", source: *none}
  # PyTorch's builds for these toolkits bring the cuDNN of the column `cudnn`.
  - {name: build-brings-cudnn, versions: ">= 11", source: *none}
  # XLA stops at a flag that it does not know, so stacks with an older toolkit do not get this one.
  - {name: xla-takes-data-dir, versions: ">= 11", source: *none}
  # These releases of cuDNN open libcuda.so by that name, which WSL's loader cache lacks.
  - {name: cudnn-opens-bare-libcuda, versions: 8, source: github.com/facebookresearch/nougat/issues/105}
  # These releases of TensorRT have their major version in the name of their DLL.
  - {name: tensorrt-numbers-dll, versions: ">= 10", source: *none}
  # The catalog starts at Kepler. An id below Maxwell's first that it lacks is Fermi's or older, and
  # only these drivers can start such a card.
  - {name: drives-unlisted-cards, versions: "< 400", before_id: "0x1340", source: *none}
  # `import` takes the system's Python as a guide only if the frameworks still support it.
  - {name: current-python, versions: ">= 3.9", source: *ours}
  # `import` chooses these Pythons for the releases of PyTorch that are older than its table.
  - {name: pytorch-ends-at-python-3.7, versions: ">= 1.0, < 1.4", source: &wheels PyPI's wheels for Linux}
  - {name: pytorch-ends-at-python-3.8, versions: ">= 1.4, < 1.7.1", source: *wheels}
  - {name: pytorch-ends-at-python-3.9, versions: ">= 1.7.1, < 1.8.1", source: *wheels}

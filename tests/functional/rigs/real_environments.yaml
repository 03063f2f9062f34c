# Real environments for the tests of `provision inspect`. The fields of a case, in building order:
#
#   conda          conda-forge packages, with a Python. Without them, it is a venv of Python 3.11.
#   conda_no_deps  conda-forge packages put on top, whatever the others ask for.
#   pip            PyPI packages, with their dependencies. Triton comes only if it is named.
#   no_deps        Wheels put on top one by one, whatever their metadata asks for.
#   uninstall      Wheels taken out again.
#   delete         Files taken out, relative to the environment.
#   outside        Wheels unpacked in the folder `outside`, where they stand for a system's copy.
#   library_path   LD_LIBRARY_PATH, relative to the folder that holds `env` and `outside`.
#   preload        LD_PRELOAD, relative to the same folder.
#   gpu, driver    What the environment is judged for.
#   statement      Python that loads the libraries. It needs no card.
#   error          Part of what the statement prints as it fails. Without one, it must succeed.
#   blamed         At least one of these packages must get the verdict `cannot`.
#   report         A public report of the fault. A case has the report's cause, but often other
#                  releases, so that the cases can share four builds of torch.
#
# The cases are model-labelled. Loading is confirmed by the statements. Nothing has run on a card:
# each card and driver follows from the CUDA release and architectures of the builds.

statements:
  # The provider takes symbols from the bridge, and its initialisers need a running session, so
  # only onnxruntime itself can load it. With no card, it gets as far as a call of CUDA.
  - &onnxruntime_provider |
    import onnxruntime
    from onnxruntime.datasets import get_example
    if hasattr(onnxruntime, "preload_dlls"):
        onnxruntime.preload_dlls()
    onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=["CUDAExecutionProvider"])
    assert "libonnxruntime_providers_cuda.so" in open("/proc/self/maps").read()
  - &torch_then_onnxruntime_provider |
    import torch, onnxruntime
    from onnxruntime.datasets import get_example
    onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=["CUDAExecutionProvider"])
    assert "libonnxruntime_providers_cuda.so" in open("/proc/self/maps").read()
  # With no card, bitsandbytes would take its CPU library. This asks for the one for an A100.
  - &bitsandbytes_library |
    from unittest.mock import patch
    import torch, bitsandbytes.cextension as loader
    with (
        patch("torch.cuda.is_available", lambda: True),
        patch("torch.cuda.device_count", lambda: 1),
        patch("torch.cuda.get_device_capability", lambda device=None: (8, 0)),
    ):
        assert loader.get_native_library().compiled_with_cuda
  - &cupy_libraries |
    import cupy
    from cupy_backends.cuda.libs import nvrtc
    nvrtc.getVersion()
    from cupy_backends.cuda.libs import cublas, curand
  - &vllm_extension import torch, vllm._C_stable_libtorch

working:
  torch-2.2:
    pip: &torch_2_2 [torch==2.2.2, torchvision==0.17.2, torchaudio==2.2.2, numpy==1.26.4]
    gpu: V100
    driver: "535"
    statement: import torch, torchvision, torchaudio
  torch-2.8:
    pip: &torch_2_8 [torch==2.8.0, torchvision==0.23.0, torchaudio==2.8.0]
    gpu: RTX 5090
    driver: "570"
    statement: import torch, torchvision, torchaudio
  # CUDA 12.8 runs on the driver of 12.2, by minor-version compatibility.
  torch-2.8-older-driver:
    pip: *torch_2_8
    gpu: A100
    driver: "535"
    statement: import torch, torchvision, torchaudio
  # The code for 8.6 serves this card of 8.9.
  torch-2.14:
    pip: [torch==2.14.0, torchvision==0.29.2, torchaudio==2.11.1]
    gpu: RTX 4090
    driver: "580"
    statement: import torch, torchvision, torchaudio
  torch-2.16:
    pip: &torch_2_16 [torch==2.16.0, torchvision==0.29.2]
    gpu: B200
    driver: "595"
    statement: import torch, torchvision
  # torch has an RPATH, which the loader searches before LD_LIBRARY_PATH.
  torch-2.2-older-nccl-on-path:
    pip: *torch_2_2
    outside: [nvidia-nccl-cu12==2.18.1]
    library_path: [outside/nvidia/nccl/lib]
    gpu: A100
    driver: "570"
    statement: import torch
  # This torch loads its own nvJitLink by path, before cuSPARSE asks for one.
  torch-2.8-older-nvjitlink-on-path:
    pip: *torch_2_8
    outside: [nvidia-nvjitlink-cu12==12.1.105]
    library_path: [outside/nvidia/nvjitlink/lib]
    gpu: A100
    driver: "570"
    statement: import torch
  bitsandbytes-0.47:
    pip: [torch==2.8.0, bitsandbytes==0.47.0, packaging]
    gpu: T4
    driver: "570"
    statement: *bitsandbytes_library
  bitsandbytes-0.51:
    pip: [torch==2.14.0, bitsandbytes==0.51.0]
    gpu: RTX 5090
    driver: "580"
    statement: *bitsandbytes_library
  vllm-0.36:
    pip: &vllm [vllm==0.36.0, triton]
    gpu: H100
    driver: "595"
    statement: *vllm_extension
  # From here on, NVIDIA's wheels are pinned to those of a torch above, to save space.
  onnxruntime-1.32:
    pip: &onnxruntime_1_32
      - onnxruntime-gpu[cuda,cudnn]==1.32.0
      - cuda-toolkit[cublas,cudart,cufft,curand,nvrtc]==13.0.3
      - nvidia-cudnn-cu13==9.24.0.43
    gpu: H100
    driver: "580"
    statement: *onnxruntime_provider
  onnxruntime-1.22-beside-torch:
    pip: [torch==2.8.0, onnxruntime-gpu==1.22.0]
    gpu: A100
    driver: "570"
    statement: *torch_then_onnxruntime_provider
  cupy-14:
    pip: ["cupy-cuda13x[ctk]==14.2.0", cuda-toolkit==13.0.3]
    gpu: A100
    driver: "580"
    statement: *cupy_libraries
  # CuPy 13 does not look in NVIDIA's wheels by itself.
  cupy-13-toolkit-on-path:
    pip: [cupy-cuda12x==13.6.0]
    outside:
      - nvidia-cublas-cu12==12.8.4.1
      - nvidia-cuda-nvrtc-cu12==12.8.93
      - nvidia-cuda-runtime-cu12==12.8.90
      - nvidia-cufft-cu12==11.3.3.83
      - nvidia-curand-cu12==10.3.9.90
      - nvidia-cusolver-cu12==11.7.3.90
      - nvidia-cusparse-cu12==12.5.8.93
      - nvidia-nvjitlink-cu12==12.8.93
    library_path:
      - outside/nvidia/cublas/lib
      - outside/nvidia/cuda_nvrtc/lib
      - outside/nvidia/cuda_runtime/lib
      - outside/nvidia/cufft/lib
      - outside/nvidia/curand/lib
      - outside/nvidia/cusolver/lib
      - outside/nvidia/cusparse/lib
      - outside/nvidia/nvjitlink/lib
    gpu: T4
    driver: "570"
    statement: *cupy_libraries
  jax-0.10:
    pip:
      - jax[cuda13]==0.10.2
      - cuda-toolkit[cublas,cudart,cufft,cupti,cusolver,cusparse,nvcc,nvrtc]==13.0.3
      - nvidia-cudnn-cu13==9.24.0.43
      - nvidia-nccl-cu13==2.30.7
      - nvidia-nvshmem-cu13==3.4.5
    gpu: H100
    driver: "580"
    statement: |
      import jax, jax_plugins.xla_cuda13 as plugin
      plugin._load_nvidia_libraries()
      from jax_cuda13_plugin import _linalg, _solver, _sparse, _versions
      assert _versions.cudnn_get_version() and _versions.cufft_get_version()
  tensorflow-2.20:
    pip:
      - tensorflow[and-cuda]==2.20.0
      - nvidia-cublas-cu12==12.8.4.1
      - nvidia-cuda-cupti-cu12==12.8.90
      - nvidia-cuda-nvcc-cu12==12.8.93
      - nvidia-cuda-nvrtc-cu12==12.8.93
      - nvidia-cuda-runtime-cu12==12.8.90
      - nvidia-cudnn-cu12==9.10.2.21
      - nvidia-cufft-cu12==11.3.3.83
      - nvidia-curand-cu12==10.3.9.90
      - nvidia-cusolver-cu12==11.7.3.90
      - nvidia-cusparse-cu12==12.5.8.93
      - nvidia-nccl-cu12==2.27.3
      - nvidia-nvjitlink-cu12==12.8.93
    gpu: A100
    driver: "570"
    statement: import tensorflow as tf; assert tf.test.is_built_with_cuda()
  conda-pytorch-2.5:
    conda: &conda_pytorch [python=3.10, pytorch=2.5.1=cuda118*, torchvision=0.20.1=cuda118*]
    gpu: A100
    driver: "535"
    statement: import torch, torchvision; assert torch.version.cuda
  conda-cupy-12:
    conda: [python=3.10, cupy=12.3.0, cuda-version=11.8]
    gpu: V100
    driver: "535"
    statement: *cupy_libraries
  # conda-forge's minimal CuPy. Its modules for cuBLAS and the like cannot load, by design.
  conda-cupy-core-13:
    conda: [python=3.12, cupy-core=13.6.0, cuda-nvrtc, cuda-cudart, cuda-version=13.0]
    gpu: H100
    driver: "580"
    statement: import cupy; from cupy_backends.cuda.libs import nvrtc; nvrtc.getVersion()

broken:
  # Extensions that were built for another torch.
  torchvision-for-older-torch:
    pip: [torch==2.8.0, numpy, pillow]
    no_deps: [torchvision==0.20.1]
    gpu: A100
    driver: "570"
    statement: import torchvision
    error: operator torchvision::nms does not exist
    blamed: [torchvision]
    report: https://github.com/vllm-project/vllm/issues/5736
  torchvision-for-newer-torch:
    pip: *torch_2_2
    no_deps: [torchvision==0.18.1]
    gpu: A100
    driver: "570"
    statement: import torchvision
    error: operator torchvision::nms does not exist
    blamed: [torchvision]
    report: https://github.com/pytorch/vision/issues/9174
  torchaudio-for-newer-torch:
    pip: *torch_2_8
    no_deps: [torchaudio==2.10.0]
    gpu: A100
    driver: "570"
    statement: import torchaudio
    error: undefined symbol
    blamed: [torchaudio]
    report: https://github.com/deepbeepmeep/Wan2GP/issues/1479
  torchaudio-for-older-torch:
    pip: *torch_2_2
    no_deps: [torchaudio==2.1.2]
    gpu: A100
    driver: "570"
    statement: import torchaudio
    error: undefined symbol
    blamed: [torchaudio]
    report: https://github.com/RangiLyu/nanodet/issues/547
  xformers-for-older-torch:
    pip: [torch==2.8.0, numpy]
    no_deps: [xformers==0.0.28.post3]
    gpu: A100
    driver: "570"
    statement: import xformers._cpp_lib as loader; loader._register_extensions()
    error: undefined symbol
    blamed: [xformers]
    report: https://github.com/deforum/deforum-stable-diffusion/issues/377
  conda-pytorch-with-pypi-torchaudio:
    conda: *conda_pytorch
    no_deps: [torchaudio==2.0.2]
    gpu: A100
    driver: "570"
    statement: import torchaudio
    error: undefined symbol
    blamed: [torchaudio]
    report: https://github.com/pytorch/audio/issues/3335

  # Packages for different major releases of CUDA.
  torchaudio-cuda-13-torch-cuda-12:
    pip: [torch==2.8.0, torchaudio==2.11.0]
    gpu: A100
    driver: "580"
    statement: import torchaudio
    error: "libcudart.so.13: cannot open shared object file"
    blamed: [torchaudio]
    report: https://github.com/boson-ai/higgs-audio/issues/177
  vllm-cuda-13-torch-cuda-12:
    pip: *torch_2_8
    no_deps: [vllm==0.36.0]
    gpu: H100
    driver: "595"
    statement: |
      import glob, site, torch
      torch.ops.load_library(*glob.glob(site.getsitepackages()[0] + "/vllm/_C_stable_libtorch.*so"))
    error: "libcudart.so.13: cannot open shared object file"
    blamed: [vllm]
    report: https://github.com/vllm-project/vllm/issues/52300
  onnxruntime-cuda-12-torch-cuda-13:
    pip: [torch==2.14.0, onnxruntime-gpu==1.22.0]
    gpu: A100
    driver: "580"
    statement: *torch_then_onnxruntime_provider
    error: "libcublasLt.so.12: cannot open shared object file"
    blamed: [onnxruntime-gpu]
    report: https://github.com/danielgatis/rembg/issues/783
  xformers-cuda-12-torch-cuda-13:
    pip: [torch==2.14.0, xformers==0.0.35]
    gpu: A100
    driver: "580"
    statement: import xformers._cpp_lib as loader; loader._register_extensions()
    error: "libcudart.so.12: cannot open shared object file"
    blamed: [xformers]
    report: https://github.com/unslothai/unsloth/issues/8580
  # Both wheels own nvidia/nccl/lib/libnccl.so.2, and the later one wins.
  nccl-cu12-overwrites-cu13:
    pip: [torch==2.14.0]
    no_deps: [nvidia-nccl-cu12==2.27.3]
    gpu: H100
    driver: "580"
    statement: import torch
    error: "undefined symbol: nccl"
    blamed: [torch]
    report: https://github.com/pytorch/pytorch/issues/186591
  bitsandbytes-without-cuda-13:
    pip: [torch==2.14.0, bitsandbytes==0.47.0, packaging]
    gpu: A100
    driver: "580"
    statement: *bitsandbytes_library
    error: Configured CUDA binary not found
    blamed: [bitsandbytes]
    report: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/1848

  # An older library in place of the right one.
  nccl-downgraded:
    pip: *torch_2_2
    no_deps: [nvidia-nccl-cu12==2.18.1]
    gpu: A100
    driver: "535"
    statement: import torch
    error: "undefined symbol: ncclCommRegister"
    blamed: [torch]
    report: https://github.com/pytorch/pytorch/issues/119072
  nccl-older-preloaded:
    pip: *torch_2_2
    outside: [nvidia-nccl-cu12==2.18.1]
    preload: [outside/nvidia/nccl/lib/libnccl.so.2]
    gpu: A100
    driver: "535"
    statement: import torch
    error: "undefined symbol: ncclCommRegister"
    blamed: [torch]
    report: https://github.com/pytorch/pytorch/issues/119932
  nvjitlink-older-on-path:
    pip: *torch_2_2
    outside: [nvidia-nvjitlink-cu12==12.0.140]
    library_path: [outside/nvidia/nvjitlink/lib]
    gpu: A100
    driver: "535"
    statement: import torch
    error: "undefined symbol: __nvJitLink"
    blamed: [torch, nvidia-cusparse-cu12]
    report: https://github.com/pytorch/pytorch/issues/111469
  nvjitlink-downgraded:
    pip: *torch_2_8
    no_deps: [nvidia-nvjitlink-cu12==12.1.105]
    gpu: A100
    driver: "570"
    statement: import torch
    error: "undefined symbol: __nvJitLink"
    blamed: [torch, nvidia-cusparse-cu12]
    report: https://github.com/pytorch/pytorch/issues/134929
  # libcudnn.so.9 is the wheel's, but it opens its parts by name and gets the older ones.
  cudnn-older-on-path:
    pip: *torch_2_8
    outside: [nvidia-cudnn-cu12==9.1.0.70]
    library_path: [outside/nvidia/cudnn/lib]
    gpu: A100
    driver: "570"
    statement: import torch; torch.backends.cudnn.version()
    error: cuDNN version incompatibility
    blamed: [torch, nvidia-cudnn-cu12]
    report: https://github.com/pytorch/pytorch/issues/80637
  conda-libstdcxx-downgraded:
    conda: *conda_pytorch
    conda_no_deps: [libstdcxx-ng=8.5.0]
    gpu: A100
    driver: "570"
    statement: import torch
    error: "`GLIBCXX_3.4.30' not found"
    blamed: [pytorch, libtorch]
    report: https://github.com/FFTAI/Wiki-GRx-Gym/issues/6

  # A library that is not there.
  cudnn-uninstalled:
    pip: *torch_2_2
    uninstall: [nvidia-cudnn-cu12]
    gpu: A100
    driver: "535"
    statement: import torch
    error: "libcudnn.so.8: cannot open shared object file"
    blamed: [torch]
    report: https://github.com/pytorch/pytorch/issues/104259
  cusparselt-uninstalled:
    pip: *torch_2_8
    uninstall: [nvidia-cusparselt-cu12]
    gpu: A100
    driver: "570"
    statement: import torch
    error: "libcusparseLt.so.0: cannot open shared object file"
    blamed: [torch]
    report: https://github.com/pytorch/pytorch/issues/150399
  nccl-file-deleted:
    pip: *torch_2_8
    delete: [lib/python3.11/site-packages/nvidia/nccl/lib/libnccl.so.2]
    gpu: A100
    driver: "570"
    statement: import torch
    error: "libnccl.so.2: cannot open shared object file"
    blamed: [torch]
    report: https://github.com/NVIDIA/nccl/issues/1180
  onnxruntime-without-cublas:
    pip: [onnxruntime-gpu==1.22.0]
    gpu: A100
    driver: "570"
    statement: *onnxruntime_provider
    error: "libcublasLt.so.12: cannot open shared object file"
    blamed: [onnxruntime-gpu]
    report: https://github.com/danielgatis/rembg/issues/668
  # This torch brings cuDNN 8, and the provider needs 9.
  onnxruntime-without-cudnn-9:
    pip: [torch==2.2.2, numpy==1.26.4, onnxruntime-gpu==1.22.0]
    gpu: A100
    driver: "570"
    statement: *onnxruntime_provider
    error: "libcudnn.so.9: cannot open shared object file"
    blamed: [onnxruntime-gpu]
    report: https://github.com/Holasyb918/HeyGem-Linux-Python-Hack/issues/5
  cupy-without-toolkit:
    pip: [cupy-cuda12x==13.6.0]
    gpu: A100
    driver: "570"
    statement: *cupy_libraries
    error: "libnvrtc.so.12: cannot open shared object file"
    blamed: [cupy-cuda12x]
    report: https://github.com/NVIDIA/cuml/issues/7314

  # These load, but have no code that the card and driver can run.
  # The report is of release 1.23 on another Blackwell card.
  onnxruntime-1.32-on-b200:
    pip: *onnxruntime_1_32
    gpu: B200
    driver: "580"
    statement: *onnxruntime_provider
    blamed: [onnxruntime-gpu]
    report: https://github.com/microsoft/onnxruntime/issues/26245
  torch-cuda-12.1-on-rtx-5090:
    pip: *torch_2_2
    gpu: RTX 5090
    driver: "580"
    statement: import torch; assert torch._C._cuda_getArchFlags().endswith("sm_90")
    blamed: [torch]
    report: https://github.com/Hellod035/LeggedLab/issues/26
  torch-2.16-on-v100:
    pip: *torch_2_16
    gpu: V100
    driver: "580"
    statement: import torch; assert torch._C._cuda_getArchFlags().startswith("sm_75")
    blamed: [torch]
    report: https://github.com/Comfy-Org/ComfyUI/pull/16438
  torch-2.8-on-p100:
    pip: *torch_2_8
    gpu: P100
    driver: "570"
    statement: import torch; assert torch._C._cuda_getArchFlags().startswith("sm_70")
    blamed: [torch]
    report: https://github.com/Kaggle/kaggle-cli/issues/1151
  torch-cuda-13-on-driver-535:
    pip: [torch==2.14.0]
    gpu: A100
    driver: "535"
    statement: import torch; assert torch.version.cuda == "13.0"
    blamed: [torch]
    report: https://github.com/NVIDIA-BioNeMo/nvMolKit/issues/209
  # FlashAttention 2 has only PTX 9.2 for this card, and the driver reads up to 9.0.
  vllm-ptx-on-driver-580:
    pip: *vllm
    gpu: RTX 5090
    driver: "580"
    statement: *vllm_extension
    blamed: [vllm]
    report: https://github.com/vllm-project/vllm/issues/47397

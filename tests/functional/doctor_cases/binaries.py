"""What a Python's binaries tell, and what compiles at run time."""

from doctor_cases.register import healthy, ill
from rigs.sickbed import ENV, LIB, MODULE, SITE


def with_jit_linker(tree, *symbols):
    tree.workstation().torch().elf("/usr/local/cuda/lib64/libnvJitLink.so.12", defines=symbols)
    tree.export("LD_LIBRARY_PATH=/usr/local/cuda/lib64")


@ill("nvjitlink-symbol", "Take /usr/local/cuda/lib64 out of LD_LIBRARY_PATH", fixable=True)
def older_jit_linker_first(tree):
    with_jit_linker(tree, "__nvJitLink_12_0")


@healthy
def newer_jit_linker_first(tree):
    with_jit_linker(tree, "__nvJitLink_12_1", "__nvJitLink_12_2")


def needing(tree, name, symbol, version=""):
    """Links an extension to a library in the system's folder, and gives that library's path."""
    library = tree.workstation().torch().elf(f"{LIB}/{name}", defines=[symbol], version=version)
    tree.extension("fast", library, calls=[symbol], code=["sm_86"])
    return f"{LIB}/{name}"


@ill("glibcxx-missing", "hides the system's")
def older_standard_library_first(tree):
    needing(tree, "libstdc++.so.6", "_ZSt3new", "GLIBCXX_3.4.30")
    tree.elf("/opt/matlab/libstdc++.so.6", version="GLIBCXX_3.4.26")
    tree.export("LD_LIBRARY_PATH=/opt/matlab")


@healthy
def older_standard_library_that_nothing_minds(tree):
    tree.workstation().torch().elf("/opt/matlab/libstdc++.so.6", version="GLIBCXX_3.4.26")
    tree.export("LD_LIBRARY_PATH=/opt/matlab")


@ill("nccl-too-old", "ncclCommResume")
def older_nccl(tree):
    tree.elf(needing(tree, "libnccl.so.2", "ncclCommResume"))


@ill("cuda-add-on-missing", "libnccl.so.2")
def no_nccl(tree):
    tree.remove(needing(tree, "libnccl.so.2", "ncclCommResume"))


@ill("library-missing", "libaio.so.1")
def no_system_library(tree):
    tree.remove(needing(tree, "libaio.so.1", "io_setup"))


@ill("requirement-unmet", "Install engine.")
def no_required_package(tree):
    tree.remove(needing(tree, "libengine.so.1", "start"))
    tree.put(f"{SITE}/fast-1.0.dist-info/METADATA", "Name: fast\nRequires-Dist: engine\n")


@ill("symbol-missing", "io_later")
def older_system_library(tree):
    tree.elf(needing(tree, "libaio.so.1", "io_later", "LIBAIO_1"), version="LIBAIO_1")


@ill("library-damaged", "too short")
def library_cut_short(tree):
    tree.put(needing(tree, "libaio.so.1", "io_setup"))


@ill("glibc-too-old", "glibc 2.38")
def older_glibc(tree):
    tree.elf(needing(tree, "libc.so.6", "later", "GLIBC_2.38"), version="GLIBC_2.35")


@ill("execstack-refused", "patchelf")
def executable_stack_under_glibc_2_41(tree):
    tree.elf(needing(tree, "libc.so.6", "usual", "GLIBC_2.41"), "-zexecstack", version="GLIBC_2.41")


@ill("wrong-processor", "aarch64")
def extension_for_arm(tree):
    file = tree.workstation().torch().extension("fast")
    file.write_bytes(file.read_bytes()[:18] + b"\xb7" + file.read_bytes()[19:])


@ill("python-abi-mismatch", "another Python")
def extension_for_another_python(tree):
    file = tree.workstation().torch().extension("fast", code=["sm_86"])
    file.rename(file.with_name(file.name.replace("310", "312")))


@ill("torch-extension-abi", "c10::later")
def extension_for_another_torch(tree):
    tree.workstation().torch().extension("flash_attn", calls=["_ZN3c105laterEv"])


@ill("cuda-majors-mixed", "libcudart.so.13")
def extension_for_another_cuda(tree):
    tree.remove(needing(tree, "libcudart.so.13", "cudaMalloc"))


@ill("gpu-not-in-build", "sm_75, sm_90")
def extension_that_skips_the_card(tree):
    tree.workstation().torch().extension("fast", code=["sm_75 sm_90"])


@ill("torchcodec-load", "Install FFmpeg")
def torchcodec_without_ffmpeg(tree):
    ffmpeg = tree.workstation().torch().elf(f"{LIB}/libavutil.so.59")
    tree.wheel("torchcodec", "0.7.0")
    tree.elf(f"{SITE}/torchcodec/libtorchcodec_custom_ops7.so", needs=[ffmpeg])
    ffmpeg.unlink()


@ill("bitsandbytes-no-binary", "libbitsandbytes_cuda121.so")
def bitsandbytes_for_other_toolkits(tree):
    tree.workstation().torch().wheel("bitsandbytes", "0.45.0")
    tree.elf(f"{SITE}/bitsandbytes/libbitsandbytes_cuda124.so", code=["sm_86"])


@healthy
def package_outside_the_stack_that_does_not_load(tree):
    graphics = tree.workstation().torch().elf(f"{LIB}/libGL.so.1")
    tree.elf(f"{SITE}/cv2/cv2{MODULE}", needs=[graphics])
    graphics.unlink()


def with_triton(tree, *users):
    tree.workstation().torch()
    for name in ("triton", *users):
        tree.wheel(name, "3.0.0")


@ill("triton-needs-compiler", "vllm uses triton")
def vllm_without_a_compiler(tree):
    with_triton(tree, "vllm")


@ill("python-headers-missing", "python3.10/Python.h")
def vllm_without_headers(tree):
    with_triton(tree, "vllm")
    tree.gcc(12)


@healthy
def vllm_with_a_compiler_and_headers(tree):
    with_triton(tree, "vllm")
    tree.gcc(12)
    tree.put(f"{ENV}/include/python3.10/Python.h")


@healthy
def triton_that_only_came_with_torch(tree):
    with_triton(tree)


@ill("nvcc-missing", "deepspeed")
def deepspeed_without_nvcc(tree):
    tree.workstation().torch().wheel("deepspeed", "0.15.0")


def with_dockers_shared_memory(tree):
    tree.workstation().torch().put("/proc/mounts", "shm /dev/shm tmpfs rw,size=65536k 0 0\n")


@ill("shm-too-small", "2 cards")
def two_cards_and_little_shared_memory(tree):
    with_dockers_shared_memory(tree)
    tree.put("/dev/nvidia1")


@healthy
def one_card_and_little_shared_memory(tree):
    with_dockers_shared_memory(tree)

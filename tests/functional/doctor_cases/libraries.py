"""Libraries, compilers and WSL."""

from doctor_cases.register import healthy, ill
from rigs.sickbed import ENV, LIB, SITE, WSL_LIB


@healthy
def tensorflow_with_condas_cuda(tree):
    tree.workstation().tensorflow().remove(f"{ENV}/lib/libcurand.so.10")


@ill("cudart-missing", "Install CUDA 11.8")
def no_toolkit(tree):
    tree.workstation().tensorflow()
    tree.remove(*(f"{ENV}/lib/lib{name}" for name in ("cudart.so.11.0", "cublas.so.11")))


@ill("cudart-missing", f"Add {ENV}/lib to LD_LIBRARY_PATH", fixable=True)
def condas_toolkit_off_the_path(tree):
    tree.workstation().tensorflow(on_path=False).library(LIB, "libcudnn.so.8", "8.9.7")


def moved(tree, name, folder="/usr/local/cuda-11.8/lib64"):
    tree.workstation().tensorflow().remove(f"{ENV}/lib/{name}")
    tree.put(f"{folder}/{name}")


@ill("cublas-missing", "Add /usr/local/cuda-11.8/lib64", fixable=True)
def cublas_off_the_path(tree):
    moved(tree, "libcublas.so.11")


@ill("cudnn-missing", "Add /opt/cudnn-8.9.7/lib", fixable=True)
def cudnn_off_the_path(tree):
    moved(tree, "libcudnn.so.8", "/opt/cudnn-8.9.7/lib")


@ill("cuda-library-missing", "libcufft.so.10", fixable=True)
def cufft_off_the_path(tree):
    moved(tree, "libcufft.so.10")


@ill("cusolver-missing", "libcusolver.so.11", fixable=True)
def cusolver_off_the_path(tree):
    moved(tree, "libcusolver.so.11")


@ill("cusolver-missing", "tensorflow 2.4.4 needs libcusolver.so.10")
def tensorflow_2_4_on_a_later_toolkit(tree):
    tree.workstation().tensorflow("2.4.4")


def with_cupti(tree):
    tree.workstation().tensorflow().put("/usr/local/cuda/extras/CUPTI/lib64/libcupti.so.11.8")


@ill("cupti-missing", "extras/CUPTI/lib64", fixable=True)
def profiler_without_cupti(tree):
    with_cupti(tree)
    tree.wheel("tensorboard-plugin-profile", "2.13.0")


@healthy
def cupti_off_the_path_and_no_profiler(tree):
    with_cupti(tree)


@ill("tensorrt-missing", "the recipe needs libnvinfer.so.6", fixable=True)
def recipe_with_tensorrt_off_the_path(tree):
    tree.put("/etc/os-release", 'ID=ubuntu\nVERSION_ID="18.04"\n')
    tree.workstation().card("0x1f02")
    tree.wheel("pip", "24.0")
    for name in ("cudart.so.10.1", "cudnn.so.7"):
        tree.put(f"{LIB}/lib{name}")
    for name in ("cublas", "cufft", "curand", "cusolver", "cusparse"):
        tree.put(f"{LIB}/lib{name}.so.10")
    tree.put("/opt/tensorrt-6/lib/libnvinfer.so.6")
    cuda = {"version": "10.1", "from": "apt"}
    tree.wants(stack={"cuda": cuda, "tensorrt": "6", "python": {"version": "3.7", "prefix": ENV}})


@ill("tf-gpu-libs-not-found", f"{SITE}/nvidia/cudart/lib", fixable=True)
def tensorflow_2_16_1(tree):
    tree.workstation().with_cuda_wheels("tensorflow", "2.16.1")


@healthy
def tensorflow_that_finds_its_wheels(tree):
    tree.workstation().with_cuda_wheels("tensorflow", "2.17.0")


@ill("cudnn-version-mismatch", "built with cuDNN 8.6")
def cudnn_of_a_lower_minor(tree):
    tree.workstation().tensorflow().library(f"{ENV}/lib", "libcudnn.so.8", "8.1.0")


@ill("cudnn-version-mismatch", "is 9.1.0.70")
def pytorch_lowered_the_cudnn_wheel_of_jax(tree):
    tree.workstation().with_cuda_wheels("jax", "0.6.2", "9.1.0.70")
    tree.wheel("jax-cuda12-plugin", "0.6.2")


@ill("libdevice-missing", "XLA_FLAGS=--xla_gpu_cuda_data_dir=", fixable=True)
def libdevice_where_conda_puts_it(tree):
    tree.workstation().tensorflow().remove(f"{ENV}/nvvm")


@ill("ptxas-missing", "no ptxas on PATH")
def no_ptxas(tree):
    tree.workstation().tensorflow().remove(f"{ENV}/bin/ptxas")


@healthy
def tensorflow_that_compiles_nothing(tree):
    tree.workstation().tensorflow("2.10.1").remove(f"{ENV}/bin/ptxas", f"{ENV}/nvvm")


@ill("nvcc-unsupported-gcc", "-ccbin g++-8")
def gcc_too_new_for_nvcc(tree):
    tree.gcc(11)
    tree.nvcc("10.1", newest_gcc=8)


@healthy
def older_gcc_linked_beside_nvcc(tree):
    tree.gcc(8)
    tree.gcc(11)
    tree.nvcc("10.1", newest_gcc=8)
    tree.link("/usr/local/cuda-10.1/bin/gcc", "/usr/bin/gcc-8")


@healthy
def wsl_as_windows_sets_it_up(tree):
    tree.wsl().tensorflow().deb("nvidia-driver-535", status="deinstall ok config-files")


@healthy
def wsl_without_a_card(tree):
    tree.wsl().remove(WSL_LIB)


@ill("libcuda-missing", "`provision.exe apply windows-driver --upgrade driver` on the Windows side")
def wsl_without_windowss_driver(tree):
    tree.wsl().remove(WSL_LIB)
    tree.wants(stack={"driver": {"from": "host"}})


@ill("driver-too-old", "528.33 or later. To install the driver")
def wsl_with_an_old_windows_driver(tree):
    store = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_0123"
    tree.wsl().torch("2.2.2", "12.1").put(f"{store}/libcuda.so.1.1")
    tree.put(f"{store}/nv_dispi.inf", "DriverVer = 12/08/2022, 31.0.15.2756\n")


@ill("wsl-libcuda-so-missing", f"Add {WSL_LIB}", fixable=True)
def wsl_without_the_bare_name(tree):
    tree.wsl().tensorflow().put(f"{ENV}/lib/libcudnn_cnn_infer.so.8")
    tree.remove(f"{WSL_LIB}/libcuda.so")


@ill("wsl-linux-driver", "apt-get purge libnvidia-compute-535", fixable=True)
def linux_driver_inside_wsl(tree):
    tree.wsl().deb("libnvidia-compute-535")


@ill("wsl-gpu-blocked", "/dev/dxg is missing")
def wsl_without_the_device(tree):
    tree.wsl().remove("/dev/dxg")


@ill("tf-windows-no-gpu", "tensorflow 2.14 on Windows")
def late_tensorflow_for_windows(tree):
    tree.wants(target={"os": "windows"}, stack={"tensorflow": "2.14"})


@healthy
def tensorflow_2_10_for_windows(tree):
    tree.wants(target={"os": "windows"}, stack={"tensorflow": "2.10"})

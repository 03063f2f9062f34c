"""Small trees that pass for a copy of a running machine, to be made ill one way at a time."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from rigs import binaries
from rigs.documents import Document
from rigs.machine import Machine

KERNEL = "5.15.0-130-generic"
NEXT_KERNEL = "6.8.0-51-generic"
DRIVER = "535.183.01"
LIB = "/usr/lib/x86_64-linux-gnu"
WSL_LIB = "/usr/lib/wsl/lib"
CARD = "/sys/bus/pci/devices/0000:01:00.0"
HOME = "/home/mallory"
ENV = f"{HOME}/miniforge3/envs/work"
SITE = f"{ENV}/lib/python3.10/site-packages"
EFI = "/sys/firmware/efi/efivars"
CUDA_11 = "cudart.so.11.0 cublas.so.11 cublasLt.so.11 cufft.so.10 curand.so.10 cusolver.so.11"
CUDA_12 = "cudart.so.12 cublas.so.12 cublasLt.so.12 cufft.so.11 cusolver.so.11"

MODULE = ".cpython-310-x86_64-linux-gnu.so"
# PyPI's builds of PyTorch have machine code for these, by their CUDA.
TORCH_CODE = {
    "10": "sm_37 sm_50 sm_60 sm_70 sm_75",
    "11": "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86",
    "12": "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90",
    "12.8": "sm_70 sm_75 sm_80 sm_86 sm_90 sm_100 sm_120",
    "13": "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120",
}


class Tree(Machine):
    """provision with --root. It starts as a bare Ubuntu 22.04 image with one user."""

    def __init__(self, binary: Path, folder: Path) -> None:
        super().__init__(binary, folder / "runner")
        self.root = folder / "tree"
        self.flags += ["--root", self.root, "--user", "mallory"]
        self.subject: list[object] = []
        self.put("/etc/os-release", 'ID=ubuntu\nVERSION_ID="22.04"\nVERSION_CODENAME=jammy\n')
        ids = f"{self.root.stat().st_uid}:{self.root.stat().st_gid}"
        self.put("/etc/passwd", f"mallory:x:{ids}::{HOME}:/bin/bash\n")
        self.put("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
        self.put("/etc/ld.so.conf.d/x86_64-linux-gnu.conf", f"# Multiarch support\n{LIB}\n")
        self.put("/bin/sh", b"\x7fELF\2\1" + bytes(12) + b"\x3e\0")
        self.put("/usr/bin/apt-get")
        self.put(f"{HOME}/.bashrc")

    def at(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def put(self, path: str, content: str | bytes = "", mode: int = 0o644) -> None:
        self.write(self.at(path), content, mode)

    def add(self, path: str, line: str) -> None:
        self.put(path, (self.at(path).read_text() if self.at(path).exists() else "") + line + "\n")

    def link(self, path: str, target: str) -> None:
        self.at(path).parent.mkdir(parents=True, exist_ok=True)
        self.at(path).unlink(missing_ok=True)
        self.at(path).symlink_to(target)

    def remove(self, *paths: str) -> None:
        for path in map(self.at, paths):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def export(self, assignment: str) -> None:
        self.add(f"{HOME}/.bashrc", f"export {assignment}")

    def library(self, folder: str, soname: str, version: str) -> None:
        real = f"{soname.partition('.so')[0]}.so.{version}"
        self.put(f"{folder}/{real}")
        self.link(f"{folder}/{soname}", real)

    def deb(self, name: str, version: str = "1", status: str = "install ok installed") -> None:
        fields = f"Package: {name}\nStatus: {status}\nArchitecture: all\nVersion: {version}\n"
        self.add("/var/lib/dpkg/status", fields)

    def wants(self, *resources: Document, **keys: object) -> None:
        self.subject = [self.recipe(*resources, **keys)]

    def boot(self, release: str = KERNEL) -> None:
        self.put("/proc/sys/kernel/osrelease", f"{release}\n")
        self.put("/proc/sys/kernel/arch", "x86_64\n")
        self.put("/proc/modules", "ext4 1 0 - Live 0x0\n")
        self.put("/dev/null")

    def kernel(self, release: str, *, headers: bool = True, module: bool = True) -> None:
        self.put(f"/boot/vmlinuz-{release}")
        self.put(f"/lib/modules/{release}/modules.dep")
        if headers:
            self.put(f"/lib/modules/{release}/build/Makefile")
        if module:
            self.put(f"/lib/modules/{release}/updates/dkms/nvidia.ko")

    def card(self, device: str = "0x2204", address: str = CARD) -> None:
        for name, text in (("vendor", "0x10de"), ("class", "0x030000"), ("device", device)):
            self.put(f"{address}/{name}", f"{text}\n")

    def install_driver(self, version: str = DRIVER) -> None:
        shutil.rmtree(self.at("/usr/src"), ignore_errors=True)
        self.put(f"/usr/src/nvidia-{version}/dkms.conf")
        for soname in ("libcuda.so.1", "libnvidia-ml.so.1"):
            self.library(LIB, soname, version)

    def load_driver(self, version: str = DRIVER, kind: str = "x86_64 Kernel Module") -> None:
        self.put("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX {kind}  {version}\n")
        self.put("/proc/modules", "nvidia_uvm 1 0 - Live 0x0\nnvidia 1 1 nvidia_uvm, Live 0x0\n")
        for node in ("nvidiactl", "nvidia0", "nvidia-uvm", "nvidia-nvswitchctl"):
            self.put(f"/dev/{node}")

    def name_card(self, name: str) -> None:
        self.put("/proc/driver/nvidia/gpus/0000:01:00.0/information", f"Model: \t {name}\n")

    def workstation(
        self, driver: str = DRIVER, *, loaded: bool = True, module: bool = True
    ) -> Tree:
        """An RTX 3090, with a driver that DKMS builds."""
        self.boot()
        self.kernel(KERNEL, module=module)
        self.card()
        self.install_driver(driver)
        if loaded and module:
            self.load_driver(driver)
        return self

    def wsl(self) -> Tree:
        self.boot("5.15.153.1-microsoft-standard-WSL2")
        self.put("/etc/ld.so.conf.d/ld.wsl.conf", f"{WSL_LIB}\n")
        for name in ("libcuda.so", "libcuda.so.1", "libcuda.so.1.1", "libnvidia-ml.so.1"):
            self.put(f"{WSL_LIB}/{name}")
        self.put("/dev/dxg")
        return self

    def secure_boot(self, *, enrolled: bool) -> None:
        self.put(f"{EFI}/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", b"\6\0\0\0\1")
        self.put("/var/lib/shim-signed/mok/MOK.der", "a certificate")
        keys = "a vendor's certificates" + (", a certificate" if enrolled else "")
        self.put("/sys/firmware/efi/mok-variables/MokListRT", keys)

    def gcc(self, major: int) -> None:
        self.put(f"/usr/bin/x86_64-linux-gnu-gcc-{major}")
        for name in ("gcc", "cc", f"gcc-{major}"):
            self.link(f"/usr/bin/{name}", f"x86_64-linux-gnu-gcc-{major}")

    def nvcc(self, series: str, newest_gcc: int = 12) -> None:
        home = f"/usr/local/cuda-{series}"
        self.put(f"{home}/bin/nvcc")
        error = f"#error -- unsupported GNU version! gcc versions later than {newest_gcc} are not"
        self.put(f"{home}/include/crt/host_config.h", error)
        self.export(f"PATH={home}/bin:$PATH")

    def conda(
        self, name: str, version: str, build: str = "0", channel: str = "conda-forge"
    ) -> None:
        record = f'{{"channel": "https://conda.anaconda.org/{channel}/linux-64", "depends": []}}'
        self.put(f"{ENV}/conda-meta/{name}-{version}-{build}.json", record)

    def wheel(self, name: str, version: str, installer: str = "pip") -> None:
        """Into the user's active conda environment."""
        if not self.at(f"{ENV}/bin").exists():
            self.conda("python", "3.10.14")
            self.put(f"{ENV}/conda-meta/history")
            self.put(f"{ENV}/bin/python3.10")
            self.link(f"{ENV}/bin/python", "python3.10")
            self.export(f"CONDA_PREFIX={ENV}")
            self.export('PATH="$CONDA_PREFIX/bin:$PATH"')
        stem = name.replace("-", "_")
        for old in self.at(SITE).glob(f"{stem}-*"):
            shutil.rmtree(old)
        self.put(f"{SITE}/{stem}-{version}.dist-info/INSTALLER", f"{installer}\n")

    def torch(self, version: str = "2.4.1", cuda: str | None = "12.1", hip: str = "None") -> Tree:
        self.wheel("torch", version)
        lines = f"cuda: Optional[str] = {cuda!r}\nhip: Optional[str] = {hip}\n"
        self.put(f"{SITE}/torch/version.py", lines)
        if cuda:
            major = cuda.partition(".")[0]
            soname = {"10": cuda, "11": "11.0"}.get(major, major)
            runtime = self.elf(f"{SITE}/torch/lib/libcudart.so.{soname}", defines=["_ZN2at3addEv"])
            linker = self.elf(
                f"{SITE}/nvidia/nvjitlink/lib/libnvJitLink.so.12", defines=["__nvJitLink_12_1"]
            )
            kernels = self.elf(
                f"{SITE}/torch/lib/libtorch_cuda.so",
                needs=[runtime, linker],
                calls=["__nvJitLink_12_1"],
                runpath="$ORIGIN:$ORIGIN/../../nvidia/nvjitlink/lib",
                code=[TORCH_CODE.get(cuda, TORCH_CODE[major])],
            )
            self.elf(f"{SITE}/torch/_C{MODULE}", needs=[kernels], runpath="$ORIGIN/lib")
        return self

    def elf(self, path: str, *flags: str, **options: Any) -> Path:
        """A real library. It needs no libc, since the tree has none."""
        return binaries.library(self.at(path), flags=["-nostdlib", *flags], **options)

    def extension(self, name: str, *needs: Path, **options: Any) -> Path:
        """A package that is linked to PyTorch."""
        self.wheel(name, options.pop("release", "1.0"))
        torch = self.at(f"{SITE}/torch/lib/libtorch_cuda.so")
        return self.elf(f"{SITE}/{name}/_C{MODULE}", needs=[torch, *needs], **options)

    def tensorflow(self, version: str = "2.12.0", *, on_path: bool = True) -> Tree:
        """With conda's CUDA 11.8, set up as TensorFlow's own guide says."""
        self.wheel("tensorflow", version)
        self.wheel("numpy", "1.24.3")
        for name in (*CUDA_11.split(), "cusparse.so.11", "device.10.bc"):
            self.put(f"{ENV}/lib/lib{name}")
        self.library(f"{ENV}/lib", "libcudnn.so.8", "8.9.7")
        self.put(f"{ENV}/nvvm/libdevice/libdevice.10.bc")
        self.put(f"{ENV}/bin/ptxas")
        if on_path:
            line = 'export LD_LIBRARY_PATH="$CONDA_PREFIX/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"'
            self.add(f"{ENV}/etc/conda/activate.d/cuda.sh", line)
        return self

    def with_cuda_wheels(self, name: str, version: str, cudnn: str = "8.9.7.29") -> Tree:
        self.wheel(name, version)
        self.wheel("nvidia-cudnn-cu12", cudnn)
        for library in (*CUDA_12.split(), "cusparse.so.12", f"cudnn.so.{cudnn[0]}"):
            self.put(f"{SITE}/nvidia/{library.partition('.')[0]}/lib/lib{library}")
        self.put(f"{SITE}/nvidia/cuda_nvcc/bin/ptxas")
        self.put(f"{SITE}/nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc")
        return self

    def jupyter_kernel(self, name: str, python: str) -> None:
        spec = f'{{"argv": ["{python}", "-m", "ipykernel_launcher"], "language": "python"}}'
        self.put(f"{HOME}/.local/share/jupyter/kernels/{name}/kernel.json", spec)

    def miniconda(self) -> None:
        self.put(f"{HOME}/miniconda3/conda-meta/conda-anaconda-tos-0.2.0-py_0.json", "{}")
        self.put(f"{HOME}/miniconda3/.condarc", "channels:\n  - defaults\n")
        self.export("CONDA_EXE=$HOME/miniconda3/bin/conda")

    def doctor(self, *flags: object, exit: int = 2) -> Document:
        return self.json("doctor", *self.subject, *flags, exit=exit)


def ids(document: Document) -> list[str]:
    return [finding["id"] for finding in document["findings"]]

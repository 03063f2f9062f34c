"""Package managers, Python and recipes."""

from doctor_cases.register import ILL, healthy, ill
from rigs.sickbed import ENV, HOME, SITE

NVIDIA = "https://developer.download.nvidia.com/compute/cuda/repos"
CENTOS = """[base]
name=CentOS-$releasever - Base
mirrorlist=http://mirrorlist.centos.org/?release=$releasever&arch=$basearch&repo=os
#baseurl=http://mirror.centos.org/centos/$releasever/os/$basearch/
"""


def cuda_source(tree, options="", system="ubuntu2204", name="cuda.list"):
    tree.add(f"/etc/apt/sources.list.d/{name}", f"deb {options} {NVIDIA}/{system}/x86_64/ /")


@ill("apt-no-pubkey", "A4B469963BF863CC", fixable=True)
def cuda_source_without_its_key(tree):
    cuda_source(tree)


@ill("apt-signed-by-conflict", "Remove the entry at /etc/apt/sources.list.d/z.list:1", fixable=True)
def cuda_source_twice(tree):
    tree.put("/usr/share/keyrings/cuda.gpg")
    cuda_source(tree, "[signed-by=/usr/share/keyrings/cuda.gpg]", "wsl-ubuntu")
    cuda_source(tree, "", "wsl-ubuntu", "z.list")


@ill("apt-signed-by-conflict", "z.list:1")
def cuda_source_twice_in_a_file_that_a_fix_would_garble(tree):
    ILL["cuda_source_twice"].make(tree)
    file = "/etc/apt/sources.list.d/z.list"
    tree.put(file, tree.at(file).read_bytes() + b"# caf\xe9\n")


@ill("apt-unmet-dependencies", "this is ubuntu2204")
def cuda_source_of_another_release(tree):
    cuda_source(tree, system="ubuntu1804")


@healthy
def cuda_sources_that_apt_takes(tree):
    for name in ("a.list", "b.list"):
        cuda_source(tree, "[trusted=yes]", name=name)
    cuda_source(tree, system="ubuntu1804")


@ill("dpkg-interrupted", "/var/lib/dpkg/updates", fixable=True)
def dpkgs_journal_left(tree):
    tree.put("/var/lib/dpkg/updates/0003")


@healthy
def dpkg_at_rest(tree):
    tree.put("/var/lib/dpkg/updates/tmp.i")
    tree.put("/var/lib/dpkg/lock-frontend")
    tree.deb("man-db", status="install ok triggers-pending")


@ill("centos-mirrorlist-gone", "closed mirrors for base", fixable=True)
def centos_as_it_came(tree):
    tree.put("/etc/yum.repos.d/CentOS-Base.repo", CENTOS)


@healthy
def centos_mirror_list_switched_off(tree):
    tree.put("/etc/yum.repos.d/CentOS-Base.repo", CENTOS + "enabled=0\n")


@ill("torch-cpu-build", "built without CUDA")
def cpu_build_beside_a_card(tree):
    tree.workstation().torch("2.4.1", None)


@healthy
def build_for_another_vendors_card(tree):
    tree.workstation().torch("2.4.1", None, hip="'6.1.40091'")


@ill("torchvision-mismatch", "'torchvision==0.19.1'", fixable=True)
def torchvision_of_another_release(tree):
    tree.torch().extension("torchvision", release="0.21.0", calls=["_ZN2at5laterEv"])


@ill("torchvision-mismatch", "whl/cu118", fixable=True)
def torchvision_for_another_cuda(tree):
    runtime = tree.torch("2.4.1+cu118", "11.8").elf(f"{SITE}/torchvision/libcudart.7ec1eba6.so.12")
    tree.extension("torchvision", runtime, release="0.19.1", rpath="$ORIGIN")


@ill("torchvision-mismatch", "torchvision for the CPU", fixable=True)
def torchvision_for_the_cpu(tree):
    tree.torch("2.4.1+cu118", "11.8").wheel("torchvision", "0.19.1+cpu")


@healthy
def a_vendors_own_build_of_both(tree):
    tree.workstation().torch("2.2.0a0+81ea7a4", "12.3").wheel("torchvision", "0.16.0a0")
    tree.wheel("numpy", "2.0.0")


@ill("torch-toolkit-mismatch", "toolkit 12.1")
def extensions_with_another_toolkit(tree):
    tree.workstation().torch().nvcc("11.8")
    tree.wheel("deepspeed", "0.15.0")


@healthy
def another_toolkit_and_no_extensions(tree):
    tree.workstation().torch().nvcc("11.8")


def with_mkl(tree, channel):
    tree.wheel("torch", "1.13.1", "conda")
    tree.conda("pytorch", "1.13.1", channel=channel)
    tree.conda("mkl", "2024.1.0")


@ill("mkl-ijit-symbol", "mkl=2024.0", fixable=True)
def new_mkl_under_the_pytorch_channel(tree):
    with_mkl(tree, "pytorch")


@healthy
def new_mkl_under_conda_forge(tree):
    with_mkl(tree, "conda-forge")


@ill("protobuf-too-new", "protobuf<3.20", fixable=True)
def protobuf_4(tree):
    tree.tensorflow("2.8.0").wheel("protobuf", "4.21.0")


@healthy
def protobuf_4_in_pure_python(tree):
    tree.tensorflow("2.8.0").wheel("protobuf", "4.21.0")
    tree.export("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION=python")


@ill("numpy2-abi", "'numpy<2'", fixable=True)
def numpy_2_under_old_pytorch(tree):
    tree.torch("2.2.2").wheel("numpy", "2.1.0")


@ill("numpy2-abi", "'numpy<2'", fixable=True)
def numpy_2_under_old_jax(tree):
    tree.wheel("jax", "0.4.13")
    tree.wheel("numpy", "2.1.0")


@healthy
def numpy_2_under_pytorch_2_3(tree):
    tree.torch("2.3.0").wheel("numpy", "2.1.0")


@ill("tensorflow-gpu-removed", "recipe.yaml:")
def unpinned_tensorflow_gpu(tree):
    tree.wants({"pip": {"python": "/opt/venv/bin/python", "packages": ["tensorflow_gpu"]}})


@ill("python-version-unsupported", "tensorflow 2.1 is not built for Python 3.11")
def recipe_that_the_resolver_refuses_for_its_python(tree):
    tree.wants(stack={"tensorflow": "2.1", "python": "3.11"})


@ill("jupyter-wrong-kernel", "/usr/bin/python3, which lacks the torch 2.4.1", fixable=True)
def kernel_of_the_systems_python(tree):
    tree.torch().wheel("ipykernel", "6.29.0")
    tree.put("/usr/bin/python3")
    tree.jupyter_kernel("work", "/usr/bin/python3")


@ill("jupyter-wrong-kernel", "ipykernel install")
def wrong_kernel_with_settings_that_a_fix_would_lose(tree):
    ILL["kernel_of_the_systems_python"].make(tree)
    spec = '{"argv": ["/usr/bin/python3"], "env": {"DATA": "/srv/data"}}'
    tree.put(f"{HOME}/.local/share/jupyter/kernels/work/kernel.json", spec)


@healthy
def kernels_of_this_and_other_environments(tree):
    tree.torch().jupyter_kernel("work", f"{ENV}/bin/python")
    tree.jupyter_kernel("other", "/opt/gone/bin/python")
    tree.put(f"{HOME}/.local/share/jupyter/kernels/broken/kernel.json", '{"argv": [')


@ill("conda-tos-not-accepted", ".condarc lists defaults")
def terms_not_accepted(tree):
    tree.miniconda()


@healthy
def terms_accepted(tree):
    tree.miniconda()
    tree.put(f"{HOME}/.conda/tos/0123/1750000000.json")


@ill("conda-package-not-found", "no cudatoolkit 12.1")
def cudatoolkit_12(tree):
    tree.wants({"conda_env": {"prefix": "/opt/env", "packages": ["cudatoolkit=12.1"]}})


@ill("conda-not-initialised", "`conda activate`")
def activation_in_a_script(tree):
    tree.wants({"command": {"run": ["bash", "-c", "conda activate a"], "creates": "/a"}})


@healthy
def recipe_that_avoids_those(tree):
    script = 'eval "$(conda shell.bash hook)" && conda activate a'
    tree.wants(
        {"command": {"run": ["bash", "-c", script], "creates": "/a"}},
        {"conda_env": {"prefix": "/opt/env", "packages": ["cudatoolkit<12"]}},
        {"pip": {"python": "/opt/venv/bin/python", "packages": ["tensorflow-gpu==1.15"]}},
    )


@healthy
def recipe_not_yet_applied(tree):
    tree.workstation().wants(stack={"tensorflow": "2.14"})

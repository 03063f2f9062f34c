"""Debian's own driver and toolkit, installed for real in a root with a kernel."""

import shutil

import pytest

from rigs import debian
from rigs.site import call, network_settings
from rigs.tree import snapshot, touched

pytestmark = pytest.mark.real

RECIPE = "debian12-cuda11.8"
PROGRAM = """
#include <cstdio>
__global__ void twice(int* x) { *x *= 2; }
int main() { printf("%d", CUDART_VERSION); }
"""


@pytest.fixture(scope="module")
def tree(binary, session_scratch, base_root):
    root = session_scratch / "driver-root"
    call("cp", "--archive", base_root, root)  # An overlay would hold gigabytes in memory.
    image = debian.Image(binary, session_scratch / "driver", root)
    image.timeout = 3000
    image.env |= network_settings()
    (root / "etc/apt/sources.list").write_text(f"deb {debian.mirror()} bookworm main\n")
    with debian.mounted("proc", root / "proc", "nosuid"):
        image.apt("install", "--no-install-recommends", "linux-image-amd64")
    yield image
    shutil.rmtree(root)
    shutil.rmtree(image.folder)


@pytest.fixture(scope="module")
def first_run(tree):
    return tree.json("apply", RECIPE)


@pytest.fixture(scope="module")
def kernel(tree, first_run):
    return tree.inside("readlink", "/vmlinuz").stdout.strip().partition("vmlinuz-")[2]


def test_dkms_has_built_the_module_for_the_trees_kernel(tree, kernel):
    # Without /dev/fd it complains and exits 1, after it has answered.
    assert f"{kernel}, x86_64: installed" in tree.inside("dkms", "status", exit=None).stdout
    version = tree.inside("modinfo", "-k", kernel, "-F", "version", "nvidia-current").stdout.strip()
    assert version.startswith("535.")
    assert tree.json("facts")["facts"]["driver_on_disk"] == version


def test_the_initramfs_keeps_nouveau_out(tree, kernel):
    listing = tree.inside("lsinitramfs", f"/boot/initrd.img-{kernel}").stdout
    assert "etc/modprobe.d/provision-nouveau.conf" in listing


def test_nvcc_compiles_a_program(tree, first_run):
    tree.write(tree.root / "srv/twice.cu", PROGRAM)
    with debian.mounted("proc", tree.root / "proc", "nosuid"):
        tree.inside("nvcc", "-o", "/srv/twice", "/srv/twice.cu")
        assert tree.inside("/srv/twice").stdout == "11080"


def test_the_driver_is_held(tree, first_run):
    assert {"nvidia-kernel-dkms", "libcuda1", "libnvidia-ml1"} <= set(tree.marked("hold"))


def test_a_second_apply_changes_nothing(tree, first_run):
    folders = [tree.root / name for name in ("boot", "etc", "var")]
    before = [snapshot(folder) for folder in folders]
    tree.settled(RECIPE)
    for folder, earlier in zip(folders, before, strict=True):
        assert touched(earlier, snapshot(folder)) == set()

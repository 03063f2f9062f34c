"""Two real releases of Debian 12's driver: those of its main and its security suite."""

import re
import shutil

import pytest
import yaml

from rigs import debian
from rigs.package_requests import packages_of
from rigs.site import call, network_settings

pytestmark = pytest.mark.real

GONE = "6.1.0-9-cloud-amd64"  # Debian no longer offers its headers.
STACK = {"gpu": "T4", "driver": "535"}


@pytest.fixture
def tree(binary, scratch, base_root):
    root = scratch / "root"
    call("cp", "--archive", base_root, root)  # An overlay would hold gigabytes in memory.
    image = debian.Image(binary, scratch / "image", root)
    image.timeout = 3000
    image.env |= network_settings()
    image.flags.append("--no-first-boot")
    (root / "etc/apt/sources.list").write_text(f"deb {debian.mirror()} bookworm main\n")
    image.write(root / f"boot/vmlinuz-{GONE}", "")
    (root / "lib/modules" / GONE).mkdir(parents=True)
    return image


def release_of(tree):
    """That of the module and of the libraries, which must be one."""
    kernel = tree.inside("readlink", "/vmlinuz").stdout.strip().partition("vmlinuz-")[2]
    module = tree.inside("modinfo", "-k", kernel, "-F", "version", "nvidia-current").stdout.strip()
    for name in ("libcuda.so", "libnvidia-ml.so"):
        library = tree.inside("realpath", "-e", f"/usr/lib/x86_64-linux-gnu/{name}.1").stdout
        assert library.strip().endswith(f"/{name}.{module}")
    assert not (tree.root / "var/lib/dkms/mok.key").exists()
    tree.inside("apt-get", "check")
    return module


def test_an_upgrade_and_its_offline_undo_leave_a_module_that_matches_the_libraries(tree):
    refusal = tree.refusal("plan", tree.recipe(stack=STACK))
    update = yaml.safe_load(re.search(r"- package: .*", refusal)[0])
    # update-initramfs would stumble over the kernel that is only a name.
    (tree.root / f"boot/vmlinuz-{GONE}").unlink()
    (tree.root / "lib/modules" / GONE).rmdir()
    recipe = tree.recipe(*update, stack=STACK)
    tree.converge(recipe)
    first, before = release_of(tree), packages_of(tree)
    assert not tree.version("linux-headers-amd64")

    security = f"deb {debian.mirror('Debian-Security')} bookworm-security main non-free"
    sources = tree.root / "etc/apt/sources.list"
    sources.write_text(f"{sources.read_text()}{security} non-free-firmware\n")
    if tree.json("apply", recipe, "--upgrade", "driver")["outcome"] == "unchanged":
        pytest.skip(f"Debian's main and security suites both have driver {first}")
    second = release_of(tree)
    print(f"from {first} to {second}")
    assert second != first
    tree.run("check", tree.recipe(*update, stack={**STACK, "driver": f"> {first}"}))

    sources.write_text("")
    shutil.rmtree(tree.cache)
    tree.run("undo", "--offline")

    assert (release_of(tree), packages_of(tree)) == (first, before)
    assert tree.inside("dpkg", "--verify", "libcuda1", "nvidia-kernel-dkms").stdout == ""

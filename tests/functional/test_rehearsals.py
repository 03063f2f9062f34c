"""The shipped recipes, with real apt and dnf, against stand-ins for their vendors' repositories.

The default tier has two, and `scripts/test --real` the others.
"""

import os
import stat

import pytest

from rigs import nvidia_debs, nvidia_rpms
from rigs.apt import Deb
from rigs.debian import USER
from rigs.documents import changes
from rigs.drivers import installed, module_of
from rigs.rehearsal import CUDA_LABEL, NVIDIA
from rigs.tree import shape


def assert_a_full_upgrade_moves_nothing(stage):
    image = stage.image
    before = installed(image)
    stage.reach_vendors_by_hand()
    image.apt("full-upgrade")
    assert installed(image) == before
    # The holds are why: without them it has work to do.
    unheld = image.inside("apt-get", "--simulate", "--ignore-hold", "full-upgrade")
    assert "\nInst " in unheld.stdout


def assert_dnf_upgrades_nothing(stage):
    image = stage.image
    before = image.packages()
    stage.reach_vendors_by_hand("etc/yum.repos.d")
    image.dnf("upgrade", "--refresh", "--exclude=kernel*")
    assert image.packages() == before
    image.dnf("check-update", "--disableplugin=versionlock", "--exclude=kernel*", exit=100)


def in_shell(image, script):
    return image.inside("bash", "-lic", script, user=USER).stdout.splitlines()


def test_ubuntu1804(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("18.04")
    learning = f"{NVIDIA}/machine-learning/repos/ubuntu1804/x86_64"
    stage.apt(learning, "7fa2af80.pub", nvidia_debs.machine_learning())
    walkthrough = image.root / "etc/apt/sources.list.d/cuda.list"
    walkthrough.write_text(f"deb https://{NVIDIA}/cuda/repos/ubuntu1804/x86_64 /\n")

    image.converge(stage.system_side_of("ubuntu1804-cuda10.1-tf2.1"))

    expected = {
        "nvidia-driver-525": "525.147.05-0ubuntu1",
        "libnvidia-compute-525": "525.147.05-0ubuntu1",
        "cuda-cudart-10-1": "10.1.243-1",
        **dict.fromkeys(("libcublas10", "libcublas-dev"), "10.2.1.243-1"),
        **dict.fromkeys(("libcudnn7", "libcudnn7-dev"), "7.6.4.38-1+cuda10.1"),
        **{f"libnvinfer{part}": "6.0.1-1+cuda10.1" for part in ("6", "-dev", "-plugin6")},
    }
    packages = installed(image)
    assert expected.items() <= packages.items()
    assert set(expected) <= set(image.marked("hold"))
    assert not {"nvidia-settings", "cuda-toolkit-10-2"} & set(packages)
    assert module_of(image)[0] == "version=525.147.05"
    assert not walkthrough.exists()
    release, libraries = in_shell(image, "nvcc; echo $LD_LIBRARY_PATH")
    assert release == "release 10.1"
    assert "/usr/local/cuda-10.1/extras/CUPTI/lib64" in libraries.split(":")
    cuda.publish(nvidia_debs.later_cuda("18.04"), **CUDA_LABEL)
    assert_a_full_upgrade_moves_nothing(stage)


@pytest.mark.real
@pytest.mark.parametrize("way_back", ["undo", "remove"])
def test_a_driver_stack_has_nothing_to_prune_and_can_be_taken_back(image, stage_for, way_back):
    stage = stage_for(image)
    stage.pose_as_ubuntu("18.04")
    learning = f"{NVIDIA}/machine-learning/repos/ubuntu1804/x86_64"
    stage.apt(learning, "7fa2af80.pub", nvidia_debs.machine_learning())
    folders = [image.root / "etc" / name for name in ("apt", "modprobe.d", "profile.d")]
    before = installed(image), [shape(folder) for folder in folders]

    recipe = stage.system_side_of("ubuntu1804-cuda10.1-tf2.1")
    image.run("apply", recipe)
    assert changes(image.json("plan", recipe, "--prune")) == []
    image.run(way_back, *([recipe] if way_back == "remove" else []))
    assert (installed(image), [shape(folder) for folder in folders]) == before
    assert image.marked("hold") == []


def assert_cudnn_is_unpacked(home, version):
    library = home / f"lib64/libcudnn.so.{version}"
    assert os.readlink(home / f"lib64/libcudnn.so.{version[0]}") == library.name
    for file in (library, home / "include/cudnn.h"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o644
    assert (home / "lib64").is_symlink()


@pytest.mark.real
def test_ubuntu1604_cleans_up_and_takes_a_cudnn_downloaded_by_hand(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("16.04")
    copy = stage.cudnn_tarball("7.3.0.29").rename(image.folder / "cudnn.tgz")
    for deb in (*nvidia_debs.toolkit("8.0.61"), Deb("nvidia-375")):
        image.inside("dpkg", "-i", f"/srv/{deb.build(image.root / 'srv').name}")
    image.inside("dpkg", "--remove", "nvidia-375")
    recipe = stage.system_side_of("ubuntu1604-cuda9.0-tf1.x")
    extras = ["--with", "clean", "--with", "cudnn-file", "--set", f"cudnn_file={copy}"]

    assert "--allow-destructive" in image.refusal("apply", recipe, *extras)
    image.converge(recipe, *extras, "--allow-destructive")

    packages = installed(image)
    assert {"nvidia-418", "cuda-cudart-9-0", "ca-certificates", "swig"} <= set(packages)
    for gone in ("cuda-cudart-8-0", "nvidia-375", "cuda-toolkit-9-1"):
        assert image.status(gone)[0] == "not-installed"
    assert sorted(path.name for path in image.root.glob("usr/local/cuda*")) == ["cuda", "cuda-9.0"]
    assert_cudnn_is_unpacked(image.root / "usr/local/cuda", "7.3.0.29")
    assert in_shell(image, "nvcc; echo $CUDA_HOME") == ["release 9.0", "/usr/local/cuda-9.0"]
    cuda.publish(nvidia_debs.later_cuda("16.04"), **CUDA_LABEL)
    assert_a_full_upgrade_moves_nothing(stage)


@pytest.mark.real
def test_ubuntu2404(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("24.04")

    image.converge(stage.system_side_of("ubuntu2404-cuda12-torch", gpu="8.9"))

    assert module_of(image) == ["version=580.82.07", "license=Dual MIT/GPL"]
    assert "cuda-toolkit-13-0" not in installed(image)
    # A toolkit on the library path would hide the libraries that PyTorch's wheels bring.
    assert in_shell(image, 'nvcc; echo "[$LD_LIBRARY_PATH]"') == ["release 12.9", "[]"]
    cuda.publish(nvidia_debs.later_cuda("24.04"), **CUDA_LABEL)
    assert_a_full_upgrade_moves_nothing(stage)


def test_ubuntu2204_container_host_and_its_driver_upgrade(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("22.04")
    path = "nvidia.github.io/libnvidia-container/stable/deb/amd64"
    containers = stage.apt(path, "../../../gpgkey", nvidia_debs.container_toolkit("1.17.4"))
    recipe = ["ubuntu2204-container-host", "--with", "nvswitch", "--set"]

    first = changes(image.converge(*recipe, "driver=535"))
    # Rebuilding the initramfs comes first, and leaves nothing in doubt for apt.
    assert first[0]["commands"][0][0].endswith("update-initramfs")
    assert [step["exact"] for step in first if step["kind"] == "package"] == [True]
    assert module_of(image)[0] == "version=535.183.01"
    assert image.version("nvidia-fabricmanager-535") == "535.183.01-1"
    wanted = image.root / "etc/systemd/system/multi-user.target.wants"
    assert (wanted / "nvidia-fabricmanager.service").is_symlink()

    swap = changes(image.converge(*recipe, "driver=570"))
    assert len([step for step in swap if step["kind"] == "package"]) == 1
    packages = installed(image)
    assert [name for name in packages if "535" in name] == []
    assert packages["nvidia-fabricmanager-570"] == "570.124.06-1"
    assert module_of(image)[0] == "version=570.124.06"
    assert image.marked("hold") == sorted(name for name in packages if "nvidia" in name)

    cuda.publish(nvidia_debs.later_cuda("22.04"), **CUDA_LABEL)
    containers.publish(nvidia_debs.container_toolkit("1.17.8"))
    assert_a_full_upgrade_moves_nothing(stage)


@pytest.mark.real
def test_rocky9(rocky, stage_for):
    stage = stage_for(rocky)
    cuda = stage.pose_as_rocky()
    streams = {
        "nvidia-driver:580-open": nvidia_rpms.stream("580.82.07", is_open=True),
        "nvidia-driver:open-dkms": nvidia_rpms.stream("590.44.01", is_open=True),
    }
    cuda.publish([*nvidia_rpms.toolkit("12.9.0"), *nvidia_rpms.toolkit("13.0.0")], streams=streams)

    rocky.converge(stage.system_side_of("rocky9-cuda12-jax", gpu="9.0"))

    packages = rocky.packages()
    assert packages["nvidia-driver"] == packages["kmod-nvidia-open-dkms"] == "3:580.82.07-1.el9"
    assert packages["kernel-devel"] == nvidia_rpms.KERNELS["rocky"]
    assert packages["cuda-cudart-12-9"] == "12.9.0-1"
    assert module_of(rocky) == ["version=580.82.07", "license=Dual MIT/GPL"]
    streams["nvidia-driver:580-open"] += nvidia_rpms.stream("580.95.05", is_open=True)
    cuda.publish(nvidia_rpms.toolkit("12.9.1"), streams=streams)
    assert_dnf_upgrades_nothing(stage)


@pytest.mark.real
def test_centos7_leaves_other_toolkits_and_repairs_the_module(centos, stage_for):
    stage = stage_for(centos)
    cuda = stage.pose_as_centos()
    cuda.publish([*nvidia_rpms.el7_driver("550.90.07"), *nvidia_rpms.toolkit("8.0.44")])
    stage.cudnn_tarball("6.0")
    others = [package.build(centos.root / "srv") for package in nvidia_rpms.toolkit("9.1.85")]
    centos.inside("rpm", "--install", *(f"/srv/{file.name}" for file in others))
    recipe = stage.system_side_of("centos7-cuda8.0-tf1.4")

    centos.converge(recipe)

    packages = centos.packages()
    assert {"cuda-toolkit-8-0", "cuda-toolkit-9-1", "nvidia-driver-latest-dkms"} <= set(packages)
    assert not (centos.root / "etc/yum.repos.d/CentOS-Base.repo").exists()
    assert_cudnn_is_unpacked(centos.root / "usr/local/cuda-8.0", "6.0")
    assert list(centos.root.glob("etc/modulefiles/python/tensorflow14"))

    (module,) = centos.root.glob("lib/modules/*/updates/dkms/nvidia.ko")
    module.unlink()
    dangling = module.parents[2] / "weak-updates/nvidia.ko"
    dangling.parent.mkdir()
    dangling.symlink_to("/lib/modules/3.10.0-693.el7.x86_64/extra/nvidia.ko")
    centos.converge(recipe)
    assert module.exists()
    assert not dangling.is_symlink()
    assert centos.packages() == packages

    cuda.publish([*nvidia_rpms.el7_driver("550.127.08"), *nvidia_rpms.toolkit("8.0.61")])
    assert_dnf_upgrades_nothing(stage)

"""A stack's driver on machines that differ, with real apt and dnf against stand-in packages.

provision runs inside the tree, whose /sys is plain files. `image` is the same tree from outside.
"""

import pytest

from rigs import driver_debs, nvidia_debs, nvidia_rpms, rpm, systemd
from rigs.apt import Deb
from rigs.documents import changes
from rigs.drivers import boot_with, turn_on_secure_boot

EFI = "/sys/firmware/efi/efivars"
SHIM = "605dab50-e046-4300-abb6-3dd810dd8b23"
KERNEL = nvidia_debs.KERNELS["24.04"]
TOOLKIT = {"version": "12.8", "from": "system"}


def make_it_a_laptop(live):
    live.put("/sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n")
    live.put("/sys/bus/pci/devices/0000:00:02.0/vendor", "0x8086\n")
    live.put("/sys/class/power_supply/BAT0/type", "Battery\n")


def become(live, guest):
    if guest == "container":
        live.put("/.dockerenv", "")
    else:
        live.put("/usr/lib/wsl/lib/libcuda.so.1", "")
        live.boot("5.15.153.1-microsoft-standard-WSL2")


def test_a_laptop_under_secure_boot_gets_ubuntus_signed_modules(live, image, stage_for):
    # NVIDIA's repository has a newer 570, which no signed module would match.
    ubuntus = driver_debs.suffixed("570.86.15", driver_debs.UBUNTUS)
    stage_for(live).pose_as_ubuntu(
        "24.04", *ubuntus, *driver_debs.signed_module("570.86.15", KERNEL)
    )
    turn_on_secure_boot(live)
    make_it_a_laptop(live)
    stack = {"gpu": "8.9", "driver": "570", "cuda": {**TOOLKIT, "version": "12.9"}}
    recipe = live.recipe({"package": {"name": "nvidia-driver-570-open"}}, stack=stack)

    with live.on_gpu("train"):
        assert "(train)" in live.refusal("apply", recipe)
    steps = changes(live.json("apply", recipe, exit=4))

    packages = [step for step in steps if step["kind"] == "package"]
    assert [(step["exact"], step["disturbs_gpus"]) for step in packages] == [(True, True)]
    assert image.version("nvidia-driver-570-open") == f"570.86.15-{driver_debs.UBUNTUS}"
    assert image.version("nvidia-prime")
    assert not image.version("dkms")
    assert f"linux-modules-nvidia-570-open-{KERNEL}" in image.marked("hold")
    boot_with(live, "570.86.15", KERNEL)
    live.settled(recipe, "--skip-verify")


@pytest.mark.real
def test_secure_boot_enrols_the_key_of_a_branch_with_no_signed_modules(live, stage_for):
    cuda = stage_for(live).pose_as_ubuntu("24.04")
    cuda.publish(nvidia_debs.driver("575.57.08", with_open=True), Label="NVIDIA CUDA")
    turn_on_secure_boot(live)
    live.put("/var/lib/shim-signed/mok/MOK.der", "certificate")
    live.put(
        "/usr/bin/mokutil", f'#!/bin/sh\ncat > /srv/typed\ncp "$2" {EFI}/MokNew-{SHIM}\n', 0o755
    )
    recipe = live.recipe(stack={"gpu": "8.9", "driver": "575"})
    request = live.root / EFI[1:] / f"MokNew-{SHIM}"

    shown = live.run("apply", recipe, exit=4).output
    assert f"type {(live.root / 'srv/typed').read_text().split()[0]} when" in shown

    # Nobody was at the console: shim drops the request, and the module does not load.
    request.unlink()
    live.boot(KERNEL)
    assert "awaits enrolment" in live.run("apply", recipe, exit=1).output

    request.rename(request.with_name(f"MokListRT-{SHIM}"))
    boot_with(live, "575.57.08", KERNEL)
    live.settled(recipe, "--skip-verify")


@pytest.mark.parametrize("guest", ["wsl", pytest.param("container", marks=pytest.mark.real)])
def test_a_guest_gets_no_driver_even_as_a_dependency(live, image, stage_for, guest):
    cuda = stage_for(live).pose_as_ubuntu("22.04", Deb("other-provider"))
    # These two dependencies are made up: NVIDIA's own cuda-toolkit-X-Y asks for no driver.
    either = nvidia_debs.toolkit("12.8.0", "libnvidia-compute-570 | other-provider")
    only = nvidia_debs.toolkit("12.6.0", "libnvidia-compute-570")
    cuda.publish([*either, *only], Label="NVIDIA CUDA")
    become(live, guest)
    assert live.json("facts")["facts"][guest]

    refused = live.recipe(stack={"driver": "570", "cuda": {**TOOLKIT, "version": "12.6"}})
    assert "libnvidia-compute-570" in live.refusal("apply", refused)
    live.converge(live.recipe(stack={"driver": "570", "cuda": TOOLKIT}), "--skip-verify")

    assert image.version("cuda-toolkit-12-8")
    assert "nvidia" not in image.inside("dpkg-query", "-Wf", r"${Package}\n").stdout
    assert not (live.root / "etc/modprobe.d/provision-nouveau.conf").exists()


@pytest.fixture
def live_rocky(binary, scratch, rocky):
    machine = systemd.Live(binary, scratch / "live", rocky.root)
    machine.boot()
    yield machine
    machine.shut_down()


@pytest.mark.real
def test_a_rocky_laptop_gets_no_display_driver(live_rocky, rocky, stage_for):
    streams = {"nvidia-driver:580-open": nvidia_rpms.stream("580.82.07", is_open=True)}
    stage_for(live_rocky).pose_as_rocky().publish([], streams=streams)
    make_it_a_laptop(live_rocky)
    recipe = live_rocky.recipe(stack={"gpu": "8.9", "driver": "580"})

    steps = changes(live_rocky.json("apply", recipe, exit=4))

    packages = [step for step in steps if step["kind"] == "package"]
    assert [(step["exact"], step["disturbs_gpus"]) for step in packages] == [(True, True)]
    assert "nvidia-driver-cuda" in rocky.packages()
    assert "nvidia-driver" not in rocky.packages()
    boot_with(live_rocky, "580.82.07", nvidia_rpms.KERNELS["rocky"] + ".x86_64")
    live_rocky.settled(recipe, "--skip-verify")


@pytest.mark.real
def test_a_rocky_container_gets_no_driver_that_is_recommended(live_rocky, rocky, stage_for):
    # This dependency is made up, too.
    toolkit = rpm.Rpm("cuda-toolkit-12-8", "12.8.0-1", {"Recommends": "nvidia-modprobe, helper"})
    offered = [toolkit, rpm.Rpm("nvidia-modprobe"), rpm.Rpm("helper")]
    stage_for(live_rocky).pose_as_rocky().publish(offered)
    become(live_rocky, "container")

    live_rocky.converge(live_rocky.recipe(stack={"cuda": TOOLKIT}), "--skip-verify")

    assert set(rocky.packages()) == {"cuda-toolkit-12-8", "helper"}

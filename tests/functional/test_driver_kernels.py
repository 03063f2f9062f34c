"""The kernel that a driver is installed for, with real apt and dnf against stand-in packages."""

import re
import shutil

import pytest
import yaml

from rigs import driver_debs as debs
from rigs import nvidia_debs, nvidia_rpms
from rigs.apt import Deb
from rigs.documents import changes
from rigs.drivers import (
    boot_with,
    driver_recipe,
    installed,
    module_of,
    release,
    turn_on_secure_boot,
)
from rigs.package_requests import package
from rigs.rpm import Rpm

pytestmark = pytest.mark.tier("drivers")

GA = nvidia_debs.KERNELS["24.04"]
BEHIND, HWE, HWE_FLAVOUR = "6.17.0-22-generic", "6.17.0-29-generic", "generic-hwe-24.04"
OLD, NEW = "580.173.02", "580.178.04"
DRIVER = debs.suffixed("580.82.07")


def install_by_hand(image, packages):
    files = [f"/srv/{deb.build(image.root / 'srv').name}" for deb in packages]
    image.inside("dpkg", "--install", *files)


def resources_in(refusal):
    """Those that a refusal tells its reader to add."""
    assert "the kernel must be updated" in refusal
    return yaml.safe_load(re.search(r"- package: .*", refusal)[0])


def kernel_packages(image):
    return {name for name in installed(image) if name.startswith("linux-")}


@pytest.mark.parametrize(
    ("kernel", "flavour"), [(HWE, HWE_FLAVOUR), ("6.8.0-1021-aws", "aws-lts-24.04")]
)
def test_headers_follow_the_package_that_brings_the_kernel(image, stage_for, kernel, flavour):
    others = debs.headers("6.17.0-1005-aws", "aws")
    stage_for(image).pose_as_ubuntu(
        "24.04", *debs.headers(kernel, flavour), *others, cuda=DRIVER, kernel=kernel
    )
    install_by_hand(image, debs.image(kernel, flavour))

    image.converge(driver_recipe(image, "580"))

    parts = [f"linux-{part}-{name}" for part in ("image", "headers") for name in (kernel, flavour)]
    assert kernel_packages(image) == set(parts)
    assert module_of(image, kernel)


@pytest.mark.parametrize("headers", ["offered", "built here"])
def test_a_custom_kernel_needs_only_its_own_headers(image, stage_for, headers):
    kernel = "6.1.128-fc-v793"
    offered = debs.headers(kernel) if headers == "offered" else []
    stage_for(image).pose_as_ubuntu("24.04", *offered, cuda=DRIVER, kernel=kernel)
    if not offered:
        (image.root / "lib/modules" / kernel / "build").mkdir()

    image.converge(driver_recipe(image, "580"))

    assert kernel_packages(image) == {deb.name for deb in offered}
    assert module_of(image, kernel)


@pytest.mark.parametrize("name", ["linux-image-gcp", "linux-image-6.8.0-1020-gcp"])
def test_a_kernel_that_the_recipe_names_is_the_one_that_gets_headers(image, stage_for, name):
    kernel = "6.8.0-1020-gcp"
    offered = [*debs.image(kernel, "gcp"), *debs.headers(kernel, "gcp")]
    stage_for(image).pose_as_ubuntu("24.04", *offered, cuda=DRIVER)
    shutil.rmtree(image.root / "lib/modules" / GA)
    (image.root / f"boot/vmlinuz-{GA}").unlink()

    image.converge(driver_recipe(image, "580", package(name)))

    assert not [name for name in kernel_packages(image) if "generic" in name]
    assert module_of(image, kernel)


def test_headers_that_are_gone_call_for_a_line_that_updates_the_kernel(image, stage_for):
    offered = [*debs.image(HWE, HWE_FLAVOUR), *debs.headers(HWE, HWE_FLAVOUR)]
    stage_for(image).pose_as_ubuntu("24.04", *offered, cuda=DRIVER, kernel=BEHIND)
    install_by_hand(image, debs.image(BEHIND, HWE_FLAVOUR))
    before = installed(image)

    # Naming the package alone would leave the kernel as it is.
    image.refusal("apply", driver_recipe(image, "580", package(f"linux-image-{HWE_FLAVOUR}")))
    update = resources_in(image.refusal("apply", driver_recipe(image, "580")))

    assert installed(image) == before
    image.converge(driver_recipe(image, "580", *update))
    assert module_of(image, HWE)


def test_dnf_gives_such_a_line_too(rocky, stage_for):
    stage = stage_for(rocky)
    streams = {"nvidia-driver:580-open": nvidia_rpms.stream("580.82.07", is_open=True)}
    stage.pose_as_rocky().publish([], streams=streams)
    # Rocky moves a point release to its vault once the next is out.
    for file in stage.base.folder.glob("kernel-devel-*"):
        file.unlink()
    newer = "5.14.0-503.14.1.el9_5"
    modules = f"/lib/modules/{newer}.x86_64"
    kernel = Rpm("kernel", newer, files={f"{modules}/vmlinuz": "kernel"})
    stage.base.publish(
        [kernel, Rpm("kernel-devel", newer, files={f"{modules}/build/Makefile": ""})]
    )

    update = resources_in(rocky.refusal("apply", driver_recipe(rocky, "580")))

    rocky.converge(driver_recipe(rocky, "580", *update))
    assert module_of(rocky, f"{newer}.x86_64")


def ubuntus_signed(driver, kernel):
    """The archive keeps only its newest driver, and the modules of all kernels."""
    modules = debs.signed_module(driver, kernel, HWE_FLAVOUR)
    modules[0].fields["Depends"] += f", linux-image-{kernel}"
    return [*debs.image(kernel, HWE_FLAVOUR), *modules]


def test_secure_boot_on_an_hwe_kernel_gets_its_modules_and_their_fabric_manager(
    live, image, stage_for
):
    archive = [*debs.suffixed(NEW, debs.UBUNTUS), *ubuntus_signed(NEW, HWE)]
    archive += [*debs.image(GA), *debs.signed_module(NEW, GA)]
    nvidias = [*debs.suffixed(NEW), *debs.suffixed("580.196.07"), debs.pinning("580")]
    nvidias += [debs.fabric_manager(each) for each in (NEW, "580.196.07")]
    stage_for(live).pose_as_ubuntu("24.04", *archive, cuda=nvidias, kernel=HWE)
    install_by_hand(image, debs.image(HWE, HWE_FLAVOUR))
    turn_on_secure_boot(live)
    (live.root / "usr/local/sbin/systemctl").unlink()  # That one enables nothing.
    recipe = driver_recipe(live, "580", fabric_manager=True)

    live.run("apply", recipe, exit=4)

    assert release(image) == NEW
    assert image.version("libnvidia-compute-580") == f"{NEW}-{debs.UBUNTUS}"
    assert f"linux-modules-nvidia-580-open-{HWE_FLAVOUR}" in kernel_packages(image)
    assert not [name for name in installed(image) if GA in name or "pinning" in name]


def test_a_signed_module_whose_driver_is_gone_calls_for_a_newer_kernel(live, image, stage_for):
    archive = [*debs.suffixed(NEW, debs.UBUNTUS), *ubuntus_signed(NEW, HWE)]
    archive.append(debs.signed_module(OLD, BEHIND)[0])
    stage_for(live).pose_as_ubuntu("24.04", *archive, cuda=[Deb("unused")], kernel=BEHIND)
    install_by_hand(image, debs.image(BEHIND, HWE_FLAVOUR))
    turn_on_secure_boot(live)
    live.boot(BEHIND)

    assert "pin" not in live.run("plan", driver_recipe(live, "580"), exit=3).output
    recipe = driver_recipe(
        live, "580", *resources_in(live.refusal("apply", driver_recipe(live, "580")))
    )
    live.run("apply", recipe, exit=4)

    assert module_of(image, HWE)[0] == f"version={NEW}"
    boot_with(live, NEW, HWE)
    live.settled(recipe, "--skip-verify")


def test_a_retired_branch_under_secure_boot_is_not_blamed_on_the_kernel(live, stage_for):
    archive = [*debs.transitional("570.211.01", "580"), *debs.suffixed(NEW, debs.UBUNTUS)]
    archive += debs.signed_module(NEW, GA)
    stage_for(live).pose_as_ubuntu("24.04", *archive, cuda=[Deb("unused")])
    turn_on_secure_boot(live)
    said = live.refusal("plan", driver_recipe(live, "570"))
    assert "it installs driver 580" in said
    assert "kernel" not in said


def test_nova_core_is_kept_off_the_cards_like_nouveau(live, stage_for):
    stage_for(live).pose_as_ubuntu("24.04", cuda=DRIVER)
    live.boot(GA)
    live.put("/sys/module/nova_core/refcnt", "0\n")
    recipe = driver_recipe(live, "580")
    settings = live.root / "etc/modprobe.d/provision-nouveau.conf"

    assert "nova_core is loaded" in live.run("apply", recipe, exit=4).output
    assert {"blacklist nouveau", "blacklist nova_core"} <= set(settings.read_text().splitlines())

    # A later kernel can bring it to a machine whose driver is in place.
    shutil.rmtree(live.root / "sys/module/nova_core")
    boot_with(live, "580.82.07", GA)
    live.run("apply", recipe, "--skip-verify")
    settings.write_text("blacklist nouveau\n")
    (live.root / "sys/module/nvidia").rename(live.root / "sys/module/nova_core")
    live.boot(GA)
    live.run("apply", recipe, exit=4)
    assert "blacklist nova_core" in settings.read_text()


def test_an_image_keeps_no_private_key_of_dkms(image, stage_for):
    stage_for(image).pose_as_ubuntu("24.04")
    key = image.root / "var/lib/dkms/mok.key"
    image.converge(driver_recipe(image, "570"))
    assert (key.exists(), key.with_suffix(".pub").exists()) == (False, True)
    recipe = driver_recipe(image, "580")
    image.run("apply", recipe)
    image.run("undo")
    assert not key.exists()

    # One that was made by hand goes as a step of its own, and its text is never shown.
    image.inside("dkms", "autoinstall")
    recipe = driver_recipe(image, "570")
    assert [step["id"] for step in changes(image.json("check", recipe, exit=2))] == [
        "image:signing-keys"
    ]
    shown = image.run("apply", recipe).output
    assert not key.exists()
    shown += image.run("undo").output
    assert "signs-modules" in key.read_text()
    assert "signs-modules" not in shown


def test_a_running_machine_keeps_its_key(live, stage_for):
    stage_for(live).pose_as_ubuntu("24.04", cuda=DRIVER)
    live.run("apply", driver_recipe(live, "580"), exit=4)
    assert (live.root / "var/lib/dkms/mok.key").exists()


def test_a_module_of_another_release_than_the_libraries_is_built_again(image, stage_for):
    stage_for(image).pose_as_ubuntu("24.04", cuda=DRIVER)
    modinfo = "#!/bin/sh\ntr '\\0' '\\n' < \"$3\" | sed -n \"s/^$2=//p\"\n"
    image.write(image.root / "usr/sbin/modinfo", modinfo, 0o755)
    recipe = driver_recipe(image, "580")
    image.converge(recipe)
    (module,) = image.root.glob("lib/modules/*/updates/dkms/nvidia.ko")
    module.write_text(module.read_text().replace("580.82.07", "580.65.06"))

    assert "580.65.06" in image.run("check", recipe, exit=2).stdout
    image.converge(recipe)
    assert release(image) == "580.82.07"

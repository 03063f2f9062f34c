"""The way back from a change of driver, with real apt and dnf against stand-in packages."""

import dataclasses
import shutil

import pytest

from rigs import driver_debs as debs
from rigs import nvidia_rpms
from rigs.apt import Deb
from rigs.drivers import driver_recipe, installed, release
from rigs.package_requests import packages_of
from rigs.rehearsal import CUDA_LABEL
from rigs.tree import shape

pytestmark = pytest.mark.tier("drivers")

OLD, NEW = "570.124.06", "580.82.07"


def upgraded(image, stage_for, *more, **stack):
    """From 570 to 580. Returns the stage, and the packages from before."""
    stage = stage_for(image)
    stage.pose_as_ubuntu("24.04", *more)
    image.run("apply", driver_recipe(image, "570", **stack))
    before = packages_of(image)
    image.run("apply", driver_recipe(image, "580", **stack))
    assert release(image) == NEW
    return stage, before


def test_a_swap_is_undone_and_redone_with_no_repository(image, stage_for):
    stage, before = upgraded(image, stage_for, fabric_manager=True)
    after = packages_of(image)
    with stage.switched_off():
        number = image.json("undo", "--offline")["run"]
        assert (packages_of(image), release(image)) == (before, OLD)
        image.run("check", driver_recipe(image, "570", fabric_manager=True))
        image.run("undo", number)
        assert (packages_of(image), release(image)) == (after, NEW)


def test_a_driver_that_no_archive_has_any_more_comes_back_as_it_was(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("24.04", cuda=debs.suffixed("580.65.06"))
    stage.list_by_hand(cuda)
    image.apt("install", "linux-headers-generic", "nvidia-driver-580-open")
    cuda.withdraw("*580.65.06*")
    cuda.publish(debs.suffixed(NEW), **CUDA_LABEL)
    edited, program = image.root / "etc/nvidia-utils-580.conf", "/usr/bin/nvidia-utils-580"
    edited.write_text("the site's own\n")
    image.inside("dpkg-divert", "--local", "--rename", "--add", program)
    image.write(image.root / program[1:], "the site's wrapper\n")
    image.inside(
        "dpkg-statoverride", "--update", "--add", "root", "root", "4755", f"{program}.distrib"
    )
    folders = [image.root / name for name in ("usr/bin", "usr/src", "usr/lib/modules")]
    before = packages_of(image), [shape(folder) for folder in folders]
    recipe = driver_recipe(image, f">= {NEW}")

    image.run("apply", recipe, "--no-first-boot")
    assert release(image) == NEW
    with stage.switched_off():
        image.run("undo")

    assert (packages_of(image), [shape(folder) for folder in folders]) == before
    assert (image.root / "etc/libnvidia-compute-580.conf").read_text().startswith("version=580.65")
    # dpkg still knows the edit for one.
    image.run("apply", recipe)
    assert edited.read_text() == "the site's own\n"


def test_a_swap_that_fails_half_way_is_undone(image, stage_for):
    broken = [
        dataclasses.replace(deb, postinst="exit 10") if deb.name.startswith("nvidia-dkms") else deb
        for deb in debs.suffixed(NEW)
    ]
    stage = stage_for(image)
    stage.pose_as_ubuntu("24.04", cuda=[*debs.suffixed(OLD), *broken])
    image.run("apply", driver_recipe(image, "570"))
    before = packages_of(image)
    image.run("apply", driver_recipe(image, "580"), exit=1)
    with stage.switched_off():
        image.run("undo")
    assert (packages_of(image), release(image)) == (before, OLD)


@pytest.mark.parametrize("flags", [(), ("--allow-destructive",)])
def test_a_swap_whose_old_packages_are_lost_is_refused_whole(image, stage_for, flags):
    stage, _ = upgraded(image, stage_for, fabric_manager=True)
    for notes in image.state.rglob("package-files"):
        shutil.rmtree(notes)
    stage.cuda.withdraw(f"*{OLD}*", **CUDA_LABEL)
    after = packages_of(image)

    said = image.refusal("undo", *flags)

    assert "cannot be brought back whole" in said
    assert "virtual" not in said
    assert packages_of(image) == after


def test_a_swap_is_not_undone_in_part_for_a_package_that_needs_the_new_driver(image, stage_for):
    upgraded(image, stage_for, Deb("viewer", fields={"Depends": f"nvidia-firmware-580-{NEW}"}))
    (image.root / "etc/apt/sources.list.d/nvidia-cuda.list").unlink()
    image.apt("install", "viewer")
    after = packages_of(image)
    assert "needed by viewer" in image.refusal("undo", "--allow-destructive")
    assert packages_of(image) == after


def test_the_kept_packages_last_as_long_as_their_run(image, stage_for):
    stage, before = upgraded(image, stage_for)

    def kept():
        backups = image.state.rglob("backups/*")
        return [file for file in backups if file.read_bytes().startswith(b"!<arch>")]

    image.run("history", "--prune", "--keep", "1")
    with stage.switched_off():
        image.run("undo")
    assert packages_of(image) == before
    assert kept()
    image.run("history", "--prune", "--keep", "0")
    assert kept() == []


def test_dnf_undoes_a_swap_with_no_repository(rocky, stage_for):
    stage = stage_for(rocky)
    streams = {
        f"nvidia-driver:{each[:3]}-open": nvidia_rpms.stream(each, is_open=True)
        for each in (OLD, NEW)
    }
    stage.pose_as_rocky().publish([], streams=streams)
    rocky.run("apply", driver_recipe(rocky, "570"))
    module = rocky.root / "etc/dnf/modules.d/nvidia-driver.module"
    locks = rocky.root / "etc/dnf/plugins/versionlock.list"
    before = installed(rocky), module.read_text(), sorted(locks.read_text().split())
    recipe = driver_recipe(rocky, "580")
    assert rocky.converge(recipe)["leftovers"] == []
    assert release(rocky) == NEW

    with stage.switched_off():
        rocky.run("undo")

    assert (installed(rocky), module.read_text(), sorted(locks.read_text().split())) == before
    assert release(rocky) == OLD


def test_dnf_says_beforehand_if_it_cannot_keep_the_old_driver(rocky, stage_for):
    cuda = stage_for(rocky).pose_as_rocky()
    cuda.publish([], streams={"nvidia-driver:570-open": nvidia_rpms.stream(OLD, is_open=True)})
    rocky.run("apply", driver_recipe(rocky, "570"))
    for file in cuda.folder.glob("*.rpm"):
        file.unlink()
    cuda.publish([], streams={"nvidia-driver:580-open": nvidia_rpms.stream(NEW, is_open=True)})

    assert "no copy can be kept" in str(
        rocky.json("apply", driver_recipe(rocky, "580"))["warnings"]
    )
    assert "cannot be brought back whole" in rocky.refusal("undo", "--allow-destructive")
    assert release(rocky) == NEW


def test_a_damaged_package_comes_back_from_its_repository_or_not_at_all(image, stage_for):
    stage = stage_for(image)
    stage.pose_as_ubuntu("24.04")
    image.run("apply", driver_recipe(image, "570"))
    for library in list(image.root.glob("usr/lib*/**/libnvidia-ml.so*")):
        library.unlink()
    warnings = image.json("apply", driver_recipe(image, "580"))["warnings"]
    assert any("no copy" in each and "libnvidia-compute-570" in each for each in warnings)
    with stage.switched_off():
        image.run("undo", "--offline", exit=3)
    assert release(image) == NEW
    image.run("undo")
    assert release(image) == OLD


def test_a_fabric_manager_that_came_after_the_swap_stops_its_undo(image, stage_for):
    stage, _ = upgraded(image, stage_for)
    stage.reach_vendors_by_hand()
    image.apt("install", "nvidia-fabricmanager")
    assert "nvidia-fabricmanager" in image.refusal("undo")
    assert release(image) == NEW
    image.apt("remove", "nvidia-fabricmanager")
    image.run("undo")
    assert release(image) == OLD

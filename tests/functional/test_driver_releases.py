"""Which release of a driver apt and dnf end up with, where repositories are as awkward as real."""

import json

import pytest

from rigs import driver_debs as debs
from rigs import nvidia_debs, nvidia_rpms
from rigs.documents import changes
from rigs.drivers import boot_with, driver_recipe, installed, module_of, release, releases
from rigs.rehearsal import CUDA_LABEL
from rigs.tree import snapshot, touched

pytestmark = pytest.mark.tier("drivers")

KERNEL = nvidia_debs.KERNELS["24.04"]
OLD, FIXED, NEW = "580.82.07", "580.95.05", "580.105.08"
LATER_BRANCHES = [
    *(deb for each in ("595.58.03", "595.91.07", "610.57.04") for deb in debs.unsuffixed(each)),
    *(debs.fabric_manager(each) for each in ("595.91.07", "610.57.04")),
]


@pytest.fixture(autouse=True)
def without_first_boot(request):
    """Its checklist repeats the recipe, so any other range would be drift."""
    for name in {"image", "rocky"} & set(request.fixturenames):
        request.getfixturevalue(name).flags.append("--no-first-boot")


def refusal_with_no_change(image, *arguments):
    before = snapshot(image.root / "etc"), installed(image)
    said = image.refusal(*arguments)
    assert (touched(before[0], snapshot(image.root / "etc")), installed(image)) == (
        set(),
        before[1],
    )
    return said


@pytest.mark.parametrize(
    ("system", "gpu", "retired", "successor"),
    [("24.04", "H100", "535.309.01", "580.178.04"), ("22.04", "K80", "470.256.02", "535.309.01")],
)
def test_a_retired_branch_is_refused(image, stage_for, system, gpu, retired, successor):
    archive = [*debs.transitional(retired, successor[:3]), *debs.suffixed(successor, debs.UBUNTUS)]
    stage_for(image).pose_as_ubuntu(system, *archive, cuda=[debs.pinning("580")])

    said = refusal_with_no_change(image, "apply", driver_recipe(image, retired[:3], gpu=gpu))

    assert f"it installs driver {successor[:3]}" in said


def test_a_real_build_is_taken_before_a_newer_empty_one(image, stage_for):
    archive = [*debs.transitional("570.211.01", "580"), *debs.suffixed("570.86.15", debs.UBUNTUS)]
    stage_for(image).pose_as_ubuntu("24.04", *archive, cuda=debs.suffixed(NEW))
    image.converge(driver_recipe(image, "570"))
    assert release(image) == "570.86.15"


def test_a_branch_that_an_upgrade_has_turned_into_another_is_drift(image, stage_for):
    archive = [*debs.transitional("570.211.01", "580"), *debs.suffixed(NEW, debs.UBUNTUS)]
    stage_for(image).pose_as_ubuntu("24.04", *archive, cuda=debs.suffixed("570.195.03"))
    image.apt("install", "linux-headers-generic", "nvidia-driver-570-open", "libnvidia-compute-570")
    # The empty packages that are left do the real driver no harm.
    image.converge(driver_recipe(image, "580"))
    assert module_of(image)[0] == f"version={NEW}"

    recipe = driver_recipe(image, "570")
    image.run("check", recipe, exit=2)
    image.converge(recipe)
    assert release(image) == "570.195.03"


def test_a_branch_whose_packages_have_no_number_is_pinned_before_apt_solves(image, stage_for):
    pinning, free = [debs.pinning("595"), debs.pinning("610")], {"hold": False}
    stage = stage_for(image)
    stage.pose_as_ubuntu("24.04", cuda=[*LATER_BRANCHES, *pinning])

    image.converge(driver_recipe(image, "595.58.03"))
    assert release(image) == "595.58.03"
    image.converge(driver_recipe(image, ">= 595.91.07", fabric_manager=True))
    assert release(image) == "595.91.07"
    image.converge(driver_recipe(image, "610", fabric_manager=True))
    assert release(image) == "610.57.04"
    image.converge(driver_recipe(image, {"version": "595", **free}, fabric_manager=free))
    assert release(image) == "595.91.07"

    # With no holds, NVIDIA's pinning package keeps the system's own upgrades on the branch.
    assert image.marked("hold") == []
    stage.reach_vendors_by_hand()
    image.apt("full-upgrade")
    assert release(image) == "595.91.07"


def test_a_mixture_that_apt_has_made_is_drift(image, stage_for):
    stage = stage_for(image)
    stage.list_by_hand(stage.pose_as_ubuntu("24.04", cuda=LATER_BRANCHES))
    image.apt("install", "linux-headers-generic", "nvidia-open=595.91.07-1ubuntu1")
    assert releases(image) == {"595.91.07", "610.57.04"}

    recipe = driver_recipe(image, "595")
    assert "610.57.04" in image.run("check", recipe, exit=2).stdout
    image.converge(recipe)
    assert release(image) == "595.91.07"

    stage.list_by_hand(stage.cuda, "nvidia-cuda.list")
    image.apt("install", "--allow-change-held-packages", "libnvidia-compute=610.57.04-1ubuntu1")
    image.run("check", recipe, exit=2)
    image.converge(recipe)
    assert release(image) == "595.91.07"


def test_a_range_inside_a_branch_counts(image, stage_for):
    offered = [deb for each in ("580.65.06", OLD, FIXED) for deb in debs.suffixed(each)]
    stage_for(image).pose_as_ubuntu("24.04", cuda=offered)
    image.converge(driver_recipe(image, OLD))
    for met in (f">= {OLD}", f"!= {FIXED}", "<= 580.90", "580"):
        image.run("check", driver_recipe(image, met))
    for unmet in (f">= {FIXED}", f"> {OLD}", f"!= {OLD}", "<= 580.70"):
        assert OLD in image.run("check", driver_recipe(image, unmet), exit=2).stdout

    assert f"{FIXED}, {OLD}" in refusal_with_no_change(
        image, "apply", driver_recipe(image, f"> {FIXED}")
    )
    image.converge(driver_recipe(image, f"> {OLD}"))
    assert release(image) == FIXED
    image.converge(driver_recipe(image, "<= 580.70"))
    assert release(image) == "580.65.06"


def test_a_release_below_the_toolkits_floor_is_not_taken(image, stage_for):
    below, floor = "525.60.11", "525.60.13"
    offered = [*debs.suffixed(below), debs.fabric_manager(below), *debs.suffixed(floor)]
    stage_for(image).pose_as_ubuntu("22.04", cuda=[*offered, *nvidia_debs.toolkit("12.0.0")])
    cuda = {"version": "12.0", "from": "apt"}
    recipe = driver_recipe(image, "525", cuda=cuda, fabric_manager=True)
    assert f">= {floor}" in refusal_with_no_change(image, "apply", recipe)


def test_upgrade_takes_the_branchs_newest_and_keeps_the_kind_of_module(image, stage_for):
    stage = stage_for(image)
    cuda = stage.pose_as_ubuntu("24.04", cuda=[*debs.suffixed(OLD), *debs.unsuffixed("610.57.04")])
    stage.list_by_hand(cuda)
    image.apt("install", "linux-headers-generic", "nvidia-driver-580")
    recipe = driver_recipe(image, "580")
    cuda.publish(debs.suffixed(FIXED), **CUDA_LABEL)
    image.converge(recipe)
    assert release(image) == OLD

    image.converge(recipe, "--upgrade", "driver")

    assert release(image) == FIXED
    assert module_of(image)[1] == "license=NVIDIA"
    assert "libnvidia-compute-580" in image.marked("hold")
    # A mirror that has lost the installed release is no reason to go back.
    cuda.withdraw(f"*{FIXED}*", **CUDA_LABEL)
    image.settled(recipe, "--upgrade", "driver")


@pytest.mark.parametrize(
    "removal",
    [
        "apt-get --yes --allow-change-held-packages purge nvidia-* libnvidia-*",
        "apt-get --yes --allow-change-held-packages --ignore-hold purge libnvidia-compute-570",
        "dpkg --purge --force-depends --force-hold libnvidia-compute-570",
    ],
)
def test_a_loaded_module_whose_packages_were_removed_is_drift(live, image, stage_for, removal):
    stage = stage_for(live)
    stage.pose_as_ubuntu("24.04", cuda=[*debs.suffixed("570.195.03"), *debs.suffixed(OLD)])
    live.run("apply", driver_recipe(live, "570"), exit=4)
    boot_with(live, "570.195.03", KERNEL)
    recipe = driver_recipe(live, ">= 570")
    live.run("check", recipe)

    image.inside(*removal.split())

    live.run("check", recipe, exit=2)
    live.run("check", live.recipe(stack={"gpu": True}, file="implied.yaml"), exit=2)
    live.run("check", live.recipe(stack={"driver": {"from": "host"}}, file="host.yaml", name="h"))
    assert live.run("apply", recipe, "--skip-verify", exit=None).exit in (0, 4)
    assert release(image) == "570.195.03"
    boot_with(live, "570.195.03", KERNEL)
    live.run("check", recipe)


def test_a_runfiles_driver_needs_no_packages(live, stage_for):
    stage_for(live).pose_as_ubuntu("24.04", cuda=debs.suffixed(OLD))
    live.put("/usr/bin/nvidia-uninstall", "")
    boot_with(live, OLD, KERNEL)
    live.run("check", driver_recipe(live, "580"))


def test_a_fabric_manager_that_lags_holds_the_driver_back(image, stage_for):
    offered = [*debs.suffixed(FIXED), *debs.suffixed(NEW), debs.fabric_manager(FIXED)]
    cuda = stage_for(image).pose_as_ubuntu("24.04", cuda=offered)
    too_new = driver_recipe(image, f">= {NEW}", fabric_manager=True)
    assert f"nvidia-fabricmanager: {FIXED}" in refusal_with_no_change(image, "apply", too_new)
    assert "nvidia-fabricmanager" in image.refusal("lock", too_new)

    recipe = driver_recipe(image, "580", fabric_manager=True)
    image.run("lock", recipe)
    locked = recipe.with_suffix(".lock").read_text()
    assert FIXED in locked
    assert NEW not in locked
    assert f"{NEW} is passed over" in json.dumps(image.converge(recipe))
    assert release(image) == FIXED
    image.settled(recipe, "--locked")

    image.settled(recipe, "--upgrade", "driver")
    cuda.publish([debs.fabric_manager(NEW)], **CUDA_LABEL)
    image.converge(recipe, "--upgrade", "driver")
    assert release(image) == NEW


def test_a_fabric_manager_of_another_release_is_drift_with_a_way_out(image, stage_for):
    offered = [*debs.suffixed(FIXED), *debs.suffixed(NEW), debs.fabric_manager(FIXED)]
    stage = stage_for(image)
    stage.list_by_hand(stage.pose_as_ubuntu("24.04", cuda=offered))
    image.apt("install", "linux-headers-generic", "nvidia-driver-580-open", "nvidia-fabricmanager")
    recipe = driver_recipe(image, "580", fabric_manager=True)

    image.run("check", recipe, exit=2)
    assert "--upgrade driver" in refusal_with_no_change(image, "apply", recipe)
    image.converge(recipe, "--upgrade", "driver")
    assert release(image) == FIXED


def test_a_fabric_manager_that_was_installed_by_hand_follows_the_driver(image, stage_for):
    stage = stage_for(image)
    stage.list_by_hand(stage.pose_as_ubuntu("24.04"))
    by_hand = ["linux-headers-generic", "nvidia-driver-570-open", "nvidia-fabricmanager-570"]
    image.apt("install", *by_hand)
    image.converge(driver_recipe(image, "580"))
    assert release(image) == OLD
    assert image.version("nvidia-fabricmanager")


def test_a_lock_whose_driver_is_not_what_the_recipe_asks_for_is_refused(image, stage_for):
    stage_for(image).pose_as_ubuntu("24.04", cuda=[*debs.suffixed(OLD), *debs.suffixed(FIXED)])
    image.run("lock", driver_recipe(image, "<= 580.90"))
    recipe = driver_recipe(image, f">= {FIXED}")
    assert OLD in refusal_with_no_change(image, "apply", recipe, "--locked")


def test_dnf_meets_ranges_upgrades_and_a_fabric_manager_that_lags(rocky, stage_for):
    drivers = [rpm for each in (OLD, FIXED, NEW) for rpm in nvidia_rpms.stream(each, is_open=True)]
    managers = [nvidia_rpms.fabric_manager(each) for each in (OLD, FIXED)]
    stage = stage_for(rocky)
    stage.pose_as_rocky().publish([], streams={"nvidia-driver:580-open": [*drivers, *managers]})
    stage.add_systemctl()

    rocky.converge(driver_recipe(rocky, "< 580.90", fabric_manager=True))
    assert release(rocky) == OLD
    rocky.run("check", driver_recipe(rocky, f">= {FIXED}", fabric_manager=True), exit=2)
    too_new = driver_recipe(rocky, f">= {NEW}", fabric_manager=True)
    assert "nvidia-fabricmanager" in refusal_with_no_change(rocky, "apply", too_new)
    recipe = driver_recipe(rocky, "580", fabric_manager=True)
    assert changes(rocky.json("check", recipe)) == []
    rocky.converge(recipe, "--upgrade", "driver")
    assert release(rocky) == FIXED


def with_two_releases(image, stage_for):
    """The older one is installed. Returns the stage and the recipe."""
    stage = stage_for(image)
    managers = map(debs.fabric_manager, (OLD, FIXED))
    stage.pose_as_ubuntu("24.04", cuda=[*debs.suffixed(OLD), *debs.suffixed(FIXED), *managers])
    recipe = driver_recipe(image, OLD)
    image.run("apply", recipe)
    return stage, recipe


def assert_drift_is_fixed(image, recipe):
    image.run("check", recipe, exit=2)
    image.converge(recipe)
    image.inside("apt-get", "check")
    assert (release(image), image.inside("dpkg", "--audit").stdout) == (OLD, "")


@pytest.mark.parametrize("part", ["nvidia-kernel-common-580", f"nvidia-firmware-580-{OLD}"])
def test_a_part_that_was_removed_by_force_comes_back(image, stage_for, part):
    _, recipe = with_two_releases(image, stage_for)
    image.inside("dpkg", "--purge", "--force-depends", "--force-hold", part)
    assert_drift_is_fixed(image, recipe)


def test_an_upgrade_that_was_cut_short_is_put_right(image, stage_for):
    stage, recipe = with_two_releases(image, stage_for)
    deb = next(stage.cuda.folder.rglob(f"nvidia-kernel-common-580*{FIXED}*.deb"))
    image.write(image.root / "tmp/part.deb", deb.read_bytes())
    image.inside("dpkg", "--unpack", "/tmp/part.deb")
    assert_drift_is_fixed(image, recipe)


def test_a_fabric_manager_that_the_recipe_does_not_name_must_match_too(image, stage_for):
    stage, recipe = with_two_releases(image, stage_for)
    stage.reach_vendors_by_hand()
    image.apt("install", "nvidia-fabricmanager")
    assert_drift_is_fixed(image, recipe)

"""apt's `set`, `never` and `keep`, on packages shaped like a driver's."""

import pytest

from rigs.apt import Deb, Repository
from rigs.documents import changes, package_changes
from rigs.web import WebServer

SET = ["gpu-*"]


def branch(number, version):
    """The library conflicts with other branches'. The firmware does not."""
    lib, firmware = f"gpu-lib-{number}", f"gpu-firmware-{number}"
    return [
        Deb(f"gpu-driver-{number}", version, {"Depends": f"{lib} (= {version}), {firmware}"}),
        Deb(lib, version, {"Provides": "gpu-lib", "Conflicts": "gpu-lib"}),
        Deb(firmware, version),
    ]


@pytest.fixture(scope="module")
def vendor(session_scratch, keyring):
    repository = Repository(session_scratch / "sets", keyring, "sets")
    debs = [
        *branch(535, "535.1"),
        *branch(535, "535.2"),
        *branch(570, "570.1"),
        Deb("gpu-monitor"),
        Deb("soft-lib"),
        Deb("viewer", fields={"Depends": "gpu-lib-535"}),
        Deb("toolkit", fields={"Depends": "gpu-lib-570 | soft-lib", "Recommends": "gpu-monitor"}),
    ]
    repository.publish(debs, "stable")
    repository.publish([Deb("unused")], "backports")
    return repository


@pytest.fixture
def debian(image, vendor):
    with WebServer(vendor.folder) as server:
        vendor.add_by_hand(image.root, server.url)
        yield image


def driver(number, **keys):
    body = {"name": f"gpu-driver-{number}", "set": SET, "hold": True, "driver": True}
    return {"package": {**body, **keys}}


def members(number):
    return [f"gpu-{part}-{number}" for part in ("driver", "firmware", "lib")]


def installed(debian):
    listing = debian.inside("dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n", "gpu-*").stdout
    return [line.split()[1] for line in listing.splitlines() if line.startswith("installed")]


def test_the_whole_set_is_held_at_the_wanted_version_and_checked(debian):
    recipe = debian.recipe(driver(535, version="535.1"))
    debian.converge(recipe)
    assert debian.marked("hold") == members(535)
    assert "gpu-lib-535" in debian.marked("auto")
    debian.apt("dist-upgrade")
    assert debian.version("gpu-lib-535") == "535.1"

    debian.inside("apt-mark", "unhold", "gpu-lib-535")
    (step,) = changes(debian.json("check", recipe, exit=2))
    assert step["why"] == "gpu-lib-535 is not held"
    debian.json("apply", recipe)
    assert debian.marked("hold") == members(535)


def test_a_held_set_is_swapped_and_downgraded_as_one(debian):
    debian.apt("install", "gpu-driver-535")
    debian.inside("apt-mark", "hold", *members(535))
    debian.converge(debian.recipe(driver(535, version="535.1")))
    assert debian.version("gpu-lib-535") == "535.1"
    assert debian.marked("hold") == members(535)

    debian.converge(debian.recipe(driver(570)))
    assert installed(debian) == members(570)
    assert debian.marked("hold") == members(570)


def test_a_swap_gives_no_leave_beyond_the_set(debian):
    debian.apt("install", "gpu-driver-535", "viewer")
    debian.inside("apt-mark", "hold", *members(535))
    recipe = debian.recipe(driver(570))
    assert "destructive" in debian.refusal("apply", recipe)
    debian.inside("apt-mark", "hold", "viewer")
    assert "viewer is held" in debian.refusal("apply", recipe, "--allow-destructive")
    assert installed(debian) == members(535)


def test_what_a_later_transaction_adds_to_the_set_is_held(debian):
    later = {"package": {"name": "toolkit", "after": "driver"}}
    debian.converge(debian.recipe(driver(570, id="driver"), later))
    assert debian.marked("hold") == [*members(570), "gpu-monitor"]


def test_never_takes_another_way_or_refuses(debian):
    said = debian.refusal("plan", debian.recipe({"package": {"name": "viewer", "never": SET}}))
    assert "without gpu-lib-535, which `never` forbids" in said
    debian.converge(debian.recipe({"package": {"name": "toolkit", "never": SET}}))
    assert debian.version("soft-lib")
    assert "gpu-" not in debian.inside("dpkg-query", "--show").stdout


def test_a_glob_spares_what_is_kept_or_named_and_their_dependencies(debian):
    debian.apt("install", "gpu-driver-535", "viewer", "gpu-monitor", "gpu-firmware-570")
    debian.inside("apt-mark", "auto", "gpu-monitor")
    clean = {"name": "gpu-*", "state": "absent", "autoremove": True, "keep": ["gpu-mon*"]}
    run = debian.converge(debian.recipe({"package": clean}, {"package": {"name": "viewer"}}))
    assert set(package_changes(run)) == {"gpu-driver-535", "gpu-firmware-535", "gpu-firmware-570"}
    assert installed(debian) == ["gpu-lib-535", "gpu-monitor"]

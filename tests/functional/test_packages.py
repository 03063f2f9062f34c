"""apt packages, with real apt and dpkg."""

import fcntl
import os

import pytest

from rigs.apt import Deb
from rigs.documents import changes, error_text, package_changes
from rigs.package_requests import wanting
from rigs.tree import sha256, snapshot, touched
from rigs.watch import started
from rigs.web import WebServer

PIN = "Package: tool\nPin: version 1.0*\nPin-Priority: 900\n"


@pytest.fixture
def debian(apt_image):
    return apt_image


def refused(machine, recipe):
    before = snapshot(machine.root)
    said = machine.refusal("apply", recipe, "--yes")
    assert touched(before, snapshot(machine.root)) == set()
    return said


def test_install_remove_and_purge(debian):
    assert package_changes(debian.converge(wanting(debian, "tool"))) == {"tool": (None, "2.0-1")}
    assert debian.version("tool") == "2.0-1"
    removal = debian.converge(wanting(debian, "tool", state="absent"))
    assert package_changes(removal) == {"tool": ("2.0-1", None)}
    assert debian.status("tool")[0] == "config-files"
    debian.converge(wanting(debian, "tool", state="absent", purge=True), "--allow-destructive")
    assert debian.status("tool")[0] == "not-installed"
    assert not (debian.root / "etc/tool.conf").exists()


@pytest.mark.parametrize(
    ("keys", "chosen"),
    [
        ({"version": "1.2-1"}, "1.2-1"),
        ({"version": "1.2*"}, "1.2.5-1"),
        ({"version": ">= 1.2, < 2"}, "1.2.5-1"),
        ({"version": "latest"}, "2.0-1"),
        ({"release": "backports"}, "3.0-1"),
        ({"release": "backports", "version": ">= 2"}, "3.0-1"),
        ({"release": "backports", "version": "1.0-1"}, "1.0-1"),
    ],
    ids=str,
)
def test_version_choice(debian, keys, chosen):
    debian.converge(wanting(debian, "tool", **keys))
    assert debian.version("tool") == chosen


def test_a_version_with_an_epoch(debian):
    debian.converge(wanting(debian, "epoch", version="1:0.9~rc1-1"))
    assert debian.version("epoch") == "1:0.9~rc1-1"


def test_an_installed_version_that_fits_stays(debian):
    debian.apt("install", "tool=1.2-1")
    for keys in ({}, {"version": "1.2*"}, {"version": ">= 1"}, {"version": "latest"}):
        debian.settled(wanting(debian, "tool", **keys))
    upgrade = debian.converge(wanting(debian, "tool", version="> 1.2-1"))
    assert package_changes(upgrade) == {"tool": ("1.2-1", "2.0-1")}
    assert debian.version("tool") == "2.0-1"


def test_a_pin_yields_to_an_exact_version_but_not_to_a_range(debian):
    (debian.root / "etc/apt/preferences.d/tool.pref").write_text(PIN)
    assert "tool" in refused(debian, wanting(debian, "tool", version=">= 1.2"))
    for keys, version in (({}, "1.0-1"), ({"version": "1.2*"}, "1.2.5-1")):
        plan = debian.json("plan", wanting(debian, "tool", **keys))
        assert package_changes(plan) == {"tool": (None, version)}
    debian.converge(wanting(debian, "tool", version="2.0-1"))
    assert debian.version("tool") == "2.0-1"


def test_a_version_that_does_not_exist_is_refused_with_those_that_do(debian):
    said = refused(debian, wanting(debian, "tool", version="1.1-1"))
    assert "1.1-1" in said
    assert "1.2.5-1" in said


@pytest.mark.parametrize("name", ["no-such-package", "too.", "kit-", "tool+"])
def test_a_name_is_not_a_pattern(debian, name):
    assert name in refused(debian, wanting(debian, name, hold=True))


def test_a_downgrade_needs_leave(debian):
    debian.apt("install", "tool")
    assert "allow_downgrade" in refused(debian, wanting(debian, "tool", version="1.0-1"))
    debian.converge(wanting(debian, "tool", version="1.0-1", allow_downgrade=True))
    assert debian.version("tool") == "1.0-1"


def test_a_held_package_changes_only_for_a_recipe_that_speaks_of_the_hold(debian):
    debian.apt("install", "tool=1.0-1")
    debian.inside("apt-mark", "hold", "tool")
    debian.settled(wanting(debian, "tool"))
    assert "held" in refused(debian, wanting(debian, "tool", version="2.0-1"))
    assert "held" in refused(debian, wanting(debian, "tool", state="absent"))
    assert "tool" in refused(debian, wanting(debian, "plugin"))

    debian.converge(wanting(debian, "tool", version="1.2-1", hold=True))
    assert (debian.version("tool"), debian.marked("hold")) == ("1.2-1", ["tool"])
    debian.converge(wanting(debian, "tool", hold=False))
    assert (debian.version("tool"), debian.marked("hold")) == ("1.2-1", [])


def test_leave_to_change_one_held_package_does_not_reach_another(debian):
    debian.apt("install", "tool=1.0-1", "extra")
    debian.inside("apt-mark", "hold", "tool", "extra")
    recipe = debian.recipe(
        {"package": {"name": "extra", "state": "absent", "hold": False}},
        {"package": {"name": "plugin"}},
    )
    assert "tool" in refused(debian, recipe)


def test_removing_a_conflicting_package_is_destructive(debian):
    debian.apt("install", "tool")
    recipe = wanting(debian, "rival")
    plan = debian.json("plan", recipe)
    assert package_changes(plan) == {"rival": (None, "1.0-1"), "tool": ("2.0-1", None)}
    assert [step["destructive"] for step in changes(plan)] == [True]
    assert "--allow-destructive" in refused(debian, recipe)
    debian.converge(recipe, "--allow-destructive")
    assert (debian.version("rival"), debian.version("tool")) == ("1.0-1", None)


def test_replacing_a_package_that_the_recipe_names_is_not(debian):
    debian.apt("install", "tool")
    debian.converge(
        debian.recipe(
            {"package": {"name": "rival"}}, {"package": {"name": "tool", "state": "absent"}}
        )
    )
    assert (debian.version("rival"), debian.version("tool")) == ("1.0-1", None)


def test_a_virtual_package_is_met_by_its_provider(debian):
    debian.converge(wanting(debian, "virtual-thing"))
    assert debian.version("provider") == "1.0-1"


def test_a_glob_removes_only_installed_names_that_match(debian):
    debian.apt("install", "kit-a", "kit-b", "kitchen")
    debian.converge(wanting(debian, "kit-*", state="absent"))
    assert [debian.version(name) for name in ("kit-a", "kit-b", "kitchen")] == [None, None, "1.0-1"]


def test_a_foreign_architecture(debian):
    debian.inside("dpkg", "--add-architecture", "i386")
    debian.converge(wanting(debian, "foreign:i386"))
    assert debian.version("foreign:i386") == "1.0-1"


@pytest.mark.parametrize("origin", ["file", "url"])
def test_a_deb_comes_with_its_dependencies(debian, origin):
    deb = Deb("loose", fields={"Depends": "libdep"}).build(debian.folder / "debs")
    with WebServer(deb.parent) as server:
        by_url = {"url": f"{server.url}/{deb.name}", "sha256": sha256(deb)}
        recipe = wanting(
            debian, "loose", **by_url if origin == "url" else {"file": f"debs/{deb.name}"}
        )
        before = snapshot(debian.root)
        plan = debian.json("plan", recipe)
        assert touched(before, snapshot(debian.root)) == set()
        assert package_changes(plan) == {"loose": (None, "1.0-1"), "libdep": (None, "1.0-1")}
        debian.converge(recipe)
    assert (debian.version("loose"), debian.version("libdep")) == ("1.0-1", "1.0-1")
    assert {p.split("/")[0] for p in touched(before, snapshot(debian.root)) if ".deb" in p} <= {
        "var"
    }


def test_the_plan_lists_dependencies_recommendations_and_sizes(debian):
    plan = debian.json("plan", wanting(debian, "app"))
    assert package_changes(plan) == dict.fromkeys(("app", "libdep", "extra"), (None, "1.0-1"))
    (step,) = changes(plan)
    assert (step["exact"], step["needs_root"]) == (True, True)
    assert step["download_bytes"] > 0
    assert step["disk_bytes"] == pytest.approx(3 * 16 * 1024, rel=0.01)
    text = debian.run("plan", wanting(debian, "app")).stdout
    assert all(word in text for word in ("libdep", "extra", "1.0-1", "apt-get", "root"))


def test_dependencies_stay_automatic_until_requested(debian):
    debian.converge(wanting(debian, "app", recommends=False))
    assert debian.version("extra") is None
    assert "libdep" in debian.marked("auto")
    debian.converge(wanting(debian, "libdep"))
    assert "libdep" in debian.marked("manual")


def test_autoremove(debian):
    recipe = wanting(debian, "app", state="absent", autoremove=True)
    debian.settled(recipe)
    debian.apt("install", "app")
    assert "--allow-destructive" in refused(debian, recipe)
    removal = debian.converge(recipe, "--allow-destructive")
    assert set(package_changes(removal)) == {"app", "libdep", "extra"}
    assert debian.version("libdep") is None


def test_only_upgrade_leaves_an_absent_package_absent(debian):
    recipe = wanting(debian, "tool", version=">= 2", only_upgrade=True)
    debian.settled(recipe)
    assert debian.version("tool") is None
    debian.apt("install", "tool=1.0-1")
    debian.converge(recipe)
    assert debian.version("tool") == "2.0-1"


def test_an_edited_configuration_file_survives_an_upgrade(debian):
    debian.apt("install", "tool=1.0-1")
    (debian.root / "etc/tool.conf").write_text("mine\n")
    debian.converge(wanting(debian, "tool", version="2.0-1"))
    assert (debian.root / "etc/tool.conf").read_text() == "mine\n"


def test_packages_share_one_transaction(debian):
    recipe = debian.recipe(
        {"package": {"name": ["kit-a", "kit-b"]}},
        {"file": {"path": "/etc/between", "content": ""}},
        {"package": {"name": "tool", "version": "1.2-1", "hold": True}},
    )
    assert [step["kind"] for step in changes(debian.converge(recipe))] == ["package", "file"]
    (transaction,) = debian.transactions()
    assert all(name in transaction for name in ("kit-a", "kit-b", "tool"))


def test_after_splits_the_transaction(debian):
    between = {"run": ["sh", "-c", "kit-a > /srv/seen"], "creates": "/srv/seen"}
    debian.converge(
        debian.recipe(
            {"package": {"name": "kit-b", "after": ["between"]}},
            {"command": {**between, "id": "between", "after": ["first"]}},
            {"package": {"name": "kit-a", "id": "first"}},
        )
    )
    first, second = debian.transactions()
    assert ("kit-a" in first, "kit-b" in first, "kit-b" in second) == (True, False, True)


def test_check_uses_no_network(debian, apt_server):
    assert changes(debian.json("check", wanting(debian, "tool"), exit=2))
    assert apt_server.requests == []


def test_a_failed_install_is_reported_and_finished_by_the_next_run(debian):
    recipe = wanting(debian, "broken")
    failure = debian.json("apply", recipe, exit=1)
    assert failure["outcome"] == "failed"
    assert "broken" in error_text(failure)
    with open(failure["log"]) as log:
        assert "broken-says-no" in log.read()
    assert not (debian.root / "usr/sbin/policy-rc.d").exists()
    debian.run("check", recipe, exit=2)
    (debian.root / "etc/fixed").touch()
    debian.converge(recipe)
    assert debian.version("broken") == "1.0-1"


@pytest.fixture
def dpkg_lock(debian):
    with (debian.root / "var/lib/dpkg/lock-frontend").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        yield lock


def test_waits_for_dpkgs_lock_and_names_its_holder(debian, dpkg_lock):
    with started(debian, "apply", wanting(debian, "tool", hold=True)) as run:
        run.wait_for(rf"lock.*\b{os.getpid()}\b|\b{os.getpid()}\b.*lock")
        assert debian.version("tool") is None
        dpkg_lock.close()
        assert "pytest" in run.finish() or "python" in run.seen
    assert (debian.version("tool"), debian.marked("hold")) == ("2.0-1", ["tool"])


def test_gives_up_on_dpkgs_lock(debian, dpkg_lock):
    failure = debian.json("apply", wanting(debian, "tool"), "--lock-timeout", 1, exit=3)
    assert str(os.getpid()) in error_text(failure)
    assert debian.version("tool") is None


@pytest.mark.parametrize("own_policy", [False, True])
def test_no_service_starts_in_an_image(debian, own_policy):
    policy = debian.root / "usr/sbin/policy-rc.d"
    if own_policy:
        debian.write(policy, "#!/bin/sh\nexit 0\n", 0o750)
    before = snapshot(policy.parent)
    debian.converge(wanting(debian, "daemon"))
    assert (debian.root / "var/lib/daemon.state").read_text() == "denied\n"
    assert touched(before, snapshot(policy.parent)) <= {"."}


@pytest.mark.parametrize(
    ("keys", "state"), [({}, "started"), ({"start_services": False}, "denied")]
)
def test_services_start_on_a_running_machine_unless_told(debian, guest, keys, state):
    guest.converge(wanting(guest, "daemon", **keys))
    assert (guest.root / "var/lib/daemon.state").read_text() == f"{state}\n"
    assert not (guest.root / "usr/sbin/policy-rc.d").exists()

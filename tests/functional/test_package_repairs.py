"""apt's and dnf's packages that have lost files, or that are the user's by the time of an undo."""

import pytest

from rigs import apt, rpm
from rigs.documents import changes
from rigs.package_requests import package, packages_of
from rigs.tree import sha256
from rigs.web import WebServer, with_login

pytestmark = pytest.mark.tier("drivers")


@pytest.fixture
def dnf_site(rocky, keyring):
    repository = rpm.Repository(rocky.folder / "rpm", keyring, "stand-ins")
    files = {"/usr/bin/libdep": "#!/bin/sh\n", "/usr/share/doc/libdep/README": "text\n"}
    repository.publish(
        [
            rpm.Rpm("app", fields={"Requires": "libdep"}),
            rpm.Rpm("libdep", files=files),
            rpm.Rpm("plugin", fields={"Requires": "libdep"}),
        ]
    )
    return repository


def test_apt_installs_again_what_has_lost_files_and_keeps_its_marks(apt_image):
    image = apt_image
    recipe = image.recipe(package("app", hold=True))
    image.converge(recipe)
    before = packages_of(image)
    for name in ("libdep", "app"):
        (image.root / "usr/bin" / name).unlink()
        assert f"{name} has lost files" in image.run("check", recipe, exit=2).stdout
    image.converge(recipe)
    assert image.inside("sh", "-c", "app && libdep").stdout == "app 1.0-1\nlibdep 1.0-1\n"
    assert packages_of(image) == before
    image.run("remove", "test")
    assert not image.version("libdep")


def test_apt_brings_back_a_dependency_that_was_removed_by_force(apt_image):
    image = apt_image
    recipe = image.recipe(package("app"))
    image.converge(recipe)
    before = packages_of(image)
    image.inside("dpkg", "--remove", "--force-depends", "libdep")
    assert "app needs libdep" in image.run("check", recipe, exit=2).stdout
    image.converge(recipe)
    assert packages_of(image) == before


def test_a_file_that_is_gone_on_purpose_is_no_drift(apt_image):
    image = apt_image
    image.write(image.root / "etc/dpkg/dpkg.cfg.d/lean", "path-exclude=/usr/bin/kit-*\n")
    image.inside("dpkg-divert", "--rename", "--divert", "/usr/bin/moved", "/usr/bin/kitchen")
    recipe = image.recipe(
        *map(package, ["kit-a", "kitchen", "tool", "extra"]),
        {"file": {"path": "/usr/bin/extra", "state": "absent", "after": "package:extra"}},
    )
    image.converge(recipe, "--allow-destructive")
    (image.root / "etc/tool.conf").unlink()
    assert not any((image.root / "usr/bin" / name).exists() for name in ("kit-a", "extra"))
    image.run("check", recipe, "--deep")


def test_a_damaged_package_that_cannot_be_had_is_refused(image):
    deb = apt.Deb("lonely").build(image.root / "srv")
    image.inside("dpkg", "--install", f"/srv/{deb.name}")
    (image.root / "usr/bin/lonely").unlink()
    assert "no repository offers" in image.refusal("apply", image.recipe(package("lonely")))
    image.converge(image.recipe({"package": {"url": deb.as_uri(), "sha256": sha256(deb)}}))
    assert (image.root / "usr/bin/lonely").exists()


def test_dnf_installs_again_what_has_lost_files(rocky, dnf_site):
    with WebServer(dnf_site.folder) as server:
        dnf_site.add_by_hand(rocky.root, server.url)
        rocky.dnf("--setopt=tsflags=nodocs", "install", "app")
        recipe = rocky.recipe(package("app"))
        assert not (rocky.root / "usr/share/doc/libdep/README").exists()
        rocky.run("check", recipe, "--deep")
        (rocky.root / "usr/bin/libdep").unlink()
        assert "libdep has lost files" in rocky.run("check", recipe, exit=2).stdout
        rocky.converge(recipe)
        rocky.inside("rpm", "--erase", "--nodeps", "libdep")
        assert "app needs libdep" in rocky.run("check", recipe, exit=2).stdout
        rocky.converge(recipe)
    assert (rocky.root / "usr/bin/libdep").exists()


@pytest.mark.parametrize("command", [["undo"], ["remove", "test"]])
def test_what_the_user_has_changed_since_stays(apt_image, command):
    image = apt_image
    image.converge(image.recipe(package("tool", version="1.0-1"), package("app"), package("kit-a")))
    image.apt("install", "tool=2.0-1")
    image.inside("apt-mark", "hold", "kit-a")
    image.inside("apt-mark", "manual", "libdep")
    done = image.json(*command)
    assert "tool has been changed since" in "".join(done["warnings"])
    names = ["tool", "kit-a", "libdep", "app", "extra"]
    assert list(filter(image.version, names)) == ["tool", "kit-a", "libdep"]
    assert image.marked("hold") == ["kit-a"]


def test_an_upgrade_that_a_later_package_needs_is_not_undone(apt_image):
    image = apt_image
    image.apt("install", "tool=1.2-1")
    image.converge(image.recipe(package("tool", version="2.0-1"), package("kit-a")))
    image.apt("install", "plugin")
    assert "needed by plugin" in "".join(image.json("undo")["warnings"])
    assert list(map(image.version, ["tool", "plugin", "kit-a"])) == ["2.0-1", "1.0-1", None]


def test_prune_leaves_what_a_later_package_needs(apt_image):
    image = apt_image
    image.converge(image.recipe(package("tool"), package("kit-a"), package("kit-b")))
    image.apt("install", "plugin")
    recipe = image.recipe(package("kit-b"))
    image.converge(recipe, "--prune")
    assert list(filter(image.version, ["tool", "plugin", "kit-a"])) == ["tool", "plugin"]
    assert changes(image.json("plan", recipe, "--prune")) == []


def test_dnf_leaves_what_a_later_package_needs_and_logs_no_password(rocky, dnf_site):
    login = ("someone", "hush-hush")
    with WebServer(dnf_site.folder, login=login) as server:
        dnf_site.add_by_hand(rocky.root, with_login(server.url, login))
        rocky.converge(rocky.recipe(package("app")))
        logs = [log for log in (rocky.root / "var/log").rglob("*") if log.is_file()]
        assert not any(b"hush-hush" in log.read_bytes() for log in logs)
        rocky.dnf("install", "plugin")
        assert "needed by plugin" in "".join(rocky.json("undo")["warnings"])
    assert rocky.packages().keys() == {"libdep", "plugin"}


def test_a_package_comes_back_from_its_file(image):
    for version in ("1.0-1", "2.0-1"):
        deb = apt.Deb("tool", version).build(image.folder / "debs")
        image.converge(image.recipe({"package": {"url": deb.as_uri(), "sha256": sha256(deb)}}))
    image.run("undo")
    assert image.version("tool") == "1.0-1"


def test_a_package_comes_back_from_the_repository_that_the_run_replaced(image, keyring):
    with WebServer(image.folder / "apt") as server:
        for version in ("1.0-1", "2.0-1"):
            repository = apt.Repository(image.folder / "apt" / version, keyring, f"site-{version}")
            repository.publish([apt.Deb("tool", version)], "stable")
            source = repository.resource(f"{server.url}/{version}")
            image.converge(image.recipe(source, package("tool", version=version)))
        image.run("undo")
    assert image.version("tool") == "1.0-1"


def test_an_undo_that_would_leave_neither_package_changes_nothing(apt_image):
    image = apt_image
    deb = apt.Deb("in-house", fields={"Conflicts": "kit-a"}).build(image.root / "srv")
    image.inside("dpkg", "--install", f"/srv/{deb.name}")
    image.converge(image.recipe(package("kit-a"), package("in-house", state="absent")))
    assert "no repository offers in-house" in image.refusal("undo")
    assert image.version("kit-a")


def test_a_mirror_list_obeys_offline_and_mirror(image, apt_repository, apt_server):
    apt_repository.add_by_hand(image.root, "mirror+file:///etc/apt/mirrors/site.list")
    image.write(image.root / "etc/apt/mirrors/site.list", f"# ours\n{apt_server.url}/\n")
    recipe = image.recipe(package("tool"))
    image.refusal("apply", recipe, "--offline")
    assert apt_server.requests == []
    assert image.json("plan", recipe)["steps"][0]["download_bytes"] > 0
    apt_server.requests.clear()
    assert "--offline forbids" in image.refusal("apply", recipe, "--offline")
    with WebServer(apt_repository.folder) as mirror:
        image.converge(recipe, "--mirror", f"{apt_server.url}={mirror.url}")
    assert apt_server.requests == []

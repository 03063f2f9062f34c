"""What makes a tree or a guest an image: its facts, its first boot, and what it is left without."""

import json
import os
from pathlib import Path

import pytest

from rigs import debian, systemd
from rigs.apt import Deb
from rigs.debian import USER, USER_IDS
from rigs.documents import changes
from rigs.machine import Machine, recipe_text
from rigs.site import call
from rigs.tree import owner_of, sha256
from rigs.world import FIRST_VERSIONS, traces_in, versions_in

pytestmark = pytest.mark.tier("roots")

GPU_STACK = {"gpu": "A100", "driver": {"from": "host"}}
UNIT = "provision-first-boot-test.service"
FOLDER = "usr/local/lib/provision"


def test_a_machine_image_gets_a_unit_that_verifies_it(systemd_image):
    image = systemd_image
    checks = [{"id": "own", "run": ["test", "-e", "~/.bashrc"]}]
    checks += [{"id": "hidden", "run": ["echo", "${{ token }}"]}]
    recipe = image.recipe(stack=GPU_STACK, verify=checks, vars={"token": {"secret": True}})
    image.flags += ["--user", USER, "--set", "token=s3cret"]
    document = image.converge(recipe)
    assert {each["status"] for each in document["checks"]} == {"deferred"}
    assert "leaves out the check 'hidden'" in str(changes(document))
    assert traces_in(image, "s3cret", image.folder) == {}
    assert sha256(image.root / FOLDER / "provision") == sha256(image.binary)
    assert image.inside("systemctl", "--root=/", "is-enabled", UNIT).stdout == "enabled\n"

    # What the unit runs, as a boot would.
    systemd.add_libraries(image.binary, image.root)
    unit = (image.root / "etc/systemd/system" / UNIT).read_text().splitlines()
    before, check, after = (line.split("=")[1].split() for line in unit if line.startswith("Exec"))
    (gate,) = (line.split("=!/")[1] for line in unit if line.startswith("ConditionPathExists"))
    with debian.mounted("proc", image.root / "proc", "nosuid"):
        for _ in range(2):
            image.inside(*before)
            image.inside(*check, exit=5)
            assert not (image.root / gate).exists()
        image.inside(*after)
        assert (image.root / gate).exists()
    result = json.loads((image.root / "var/lib/provision/first-boot/test.json").read_text())
    statuses = {each["id"]: each["status"] for each in result["checks"]}
    assert statuses["own"] == "pass"
    assert len(statuses) > 1
    assert "deferred" not in statuses.values()

    image.run("remove", recipe)
    assert not (image.root / FOLDER).exists()


@pytest.mark.parametrize("flag", ["--image=container", "--no-first-boot"])
def test_no_unit_for_a_container_or_if_none_is_wanted(image, flag):
    assert changes(image.json("plan", image.recipe(stack=GPU_STACK), flag)) == []


def test_a_container_gets_no_driver_and_a_tree_is_a_machine(image):
    recipe = image.recipe(stack={"gpu": "A100", "driver": ">= 525"})
    (image.root / "etc/apt/sources.list").write_text("deb http://debian.invalid bookworm main\n")
    facts = image.json("facts")["facts"]
    assert (facts["image"], facts["container"], facts["kernel"], facts["gpus"]) == (1, 0, "", [])
    assert "nvidia" in str(changes(image.json("check", recipe, exit=2)))
    assert changes(image.json("check", recipe, "--image=container")) == []


@pytest.mark.parametrize("kind", ["machine", "container"])
def test_inside_a_guest_nothing_starts_and_nothing_of_the_build_stays(world, guest, kind):
    asks = "if /usr/sbin/policy-rc.d daemon start; then touch /started; fi"
    world.repository.publish([Deb("daemon", postinst=asks)], "stable")
    systemd.install(guest.root / "opt/provision/provision", guest.root, "/usr/bin/provision")
    debian.add_authorities(guest.root)
    guest.wrapper, guest.binary = [debian.CHROOT, guest.root], "/usr/bin/provision"
    recipe = guest.recipe(
        *world.system("daemon"),
        world.archive(),
        {"conda_env": {"prefix": "/opt/env", "packages": ["beta"]}},
        {"file": {"id": "options", "path": "/etc/modprobe.d/a.conf", "content": "blacklist a"}},
        {"reboot": {"after_changes": "options"}},
        stack=GPU_STACK,
    )
    document = guest.json("apply", recipe, f"--image={kind}", *world.flags)
    assert (document["outcome"], document["verified"], document["log"]) == ("changed", False, None)
    assert guest.version("daemon") == "1.0-1"
    assert not (guest.root / "started").exists()
    assert (guest.root / "etc/systemd/system" / UNIT).exists() == (kind == "machine")
    assert traces_in(guest, world.server.url) == {}
    for pattern in ("var/*/provision*", "tmp/*", "var/lib/apt/lists/*Packages", "root/.cache/*"):
        assert list(guest.root.glob(pattern)) == []
    assert not (guest.root / "usr/sbin/policy-rc.d").exists()

    # With no state and no network, it still knows the archives' files.
    world.server.requests.clear()
    guest.settled(recipe, f"--image={kind}")
    guest.run("check", recipe)
    (guest.root / "opt/kit/bin/hello").write_text("other")
    assert "hello differs" in guest.run("check", recipe, exit=2).stdout
    assert world.server.requests == []


def test_a_guest_that_fails_keeps_its_log(guest):
    recipe = guest.recipe({"command": {"run": ["false"], "creates": "/never"}})
    log = guest.json("apply", recipe, "--image=container", exit=1)["log"]
    assert (guest.root / log[1:]).exists()


class InNamespace(Machine):
    """An ordinary user who is root of a user namespace, with `ids` of its own."""

    ids = 1

    def start(self, *argv, **options):
        if self.ids == 1:
            return super().start("unshare", "--map-root-user", *argv, **options)
        # What newuidmap would do, were this user in /etc/subuid.
        waiting, told = os.pipe()
        ready, says = os.pipe()
        script = f'echo >&{says}; read -r _ <&{waiting}; exec "$@"'
        wrapper = ["unshare", "--user", "bash", "-c", script, "-"]
        process = super().start(*wrapper, *argv, pass_fds=(waiting, says), **options)
        os.read(ready, 1)
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{process.pid}/{name}").write_text(f"0 {self.uid} {self.ids}\n")
        os.write(told, b"\n")
        for end in (waiting, told, ready, says):
            os.close(end)
        return process


@pytest.mark.parametrize("ids", [1, 65536])
def test_an_ordinary_user_builds_an_image_in_a_user_namespace(
    binary, scratch, base_root, world, ids
):
    first = 700_000
    user = InNamespace(binary, scratch / "user", first)
    user.ids = ids
    with debian.mounted("tmpfs", scratch / "disk", "mode=0755") as disk:
        root = disk / "root"
        call("cp", "-a", base_root, root)
        for path in [root, *root.rglob("*")]:
            uid, gid = owner_of(path)
            os.lchown(path, first + uid % ids, first + gid % ids)
        resources = world.everything()
        user.flags = ["--root", root, *world.flags]
        if ids > 1:
            user.flags += ["--user", USER]
            resources += [{"conda_env": {"name": "own", "packages": ["gamma"]}}]
        user.converge(user.write("recipe.yaml", recipe_text(*resources)))

        assert list(user.home.glob(".local/state/provision/tree-*/runs/1/log"))
        assert versions_in(debian.Image(binary, scratch / "image", root)) == FIRST_VERSIONS
        if ids > 1:
            made = root / f"home/{USER}/micromamba/envs/own/bin/gamma"
            assert owner_of(made) == tuple(first + each for each in USER_IDS)
        assert str(root) not in Path("/proc/self/mounts").read_text()

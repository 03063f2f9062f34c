"""Whose home it is, who owns what is written, and missing privileges."""

import pytest

from rigs.debian import USER, USER_IDS
from rigs.documents import changes
from rigs.tree import owner_of, snapshot, touched

SUDO = {"SUDO_USER": USER, "SUDO_UID": USER_IDS[0], "SUDO_GID": USER_IDS[1]}


def whoami(creates, **keys):
    run = ["sh", "-c", 'echo "$(id -un) $(id -Gn) $HOME" > "$1"', "-", creates]
    return {"command": {"run": run, "creates": creates, **keys}}


PERSONAL = [
    {"file": {"path": "~/new/file", "content": ""}},
    {"directory": {"path": "~/folder"}},
    {"link": {"path": "~/link", "to": "folder"}},
    {"environment": {"name": "site", "set": {"A": "b"}, "shells": ["bash", "zsh", "fish"]}},
    whoami("~/who"),
    {"file": {"path": "/etc/everyones", "content": ""}},
    whoami("/srv/who"),
]


@pytest.mark.parametrize(
    ("where", "args", "env"),
    [("guest", ["--user", USER], {}), ("guest", [], SUDO), ("image", ["--user", USER], {})],
    ids=["--user", "sudo", "--root"],
)
def test_the_target_user_owns_the_home_and_root_the_rest(request, where, args, env):
    machine = request.getfixturevalue(where)
    machine.inside("usermod", "--append", "--groups", "video", USER)
    roots_home = snapshot(machine.root / "root")
    machine.converge(machine.recipe(*PERSONAL), *args, env=env)
    assert {entry.owner for entry in snapshot(machine.user_home).values()} == {USER_IDS}
    assert (machine.user_home / "who").read_text() == f"{USER} {USER} video /home/{USER}\n"
    assert (machine.root / "srv/who").read_text().startswith("root ")
    assert owner_of(machine.root / "etc/everyones") == (0, 0)
    assert touched(roots_home, snapshot(machine.root / "root")) == set()


def test_the_flag_outranks_sudo(guest):
    guest.converge(guest.recipe(PERSONAL[0]), "--user", "root", env=SUDO)
    assert (guest.root / "root/new/file").exists()
    assert not (guest.user_home / "new").exists()


def test_as_chooses_who_runs_a_command(image):
    recipe = image.recipe(
        whoami("~/who", **{"as": "root"}), whoami("/var/tmp/who", **{"as": "user"})
    )
    image.converge(recipe, "--user", USER)
    assert (image.user_home / "who").read_text().startswith("root ")
    assert (image.root / "var/tmp/who").read_text().startswith(f"{USER} ")


def test_an_images_home_needs_one_of_its_users(image):
    recipe = image.recipe(PERSONAL[0])
    assert "--user" in image.refusal("apply", recipe, env=SUDO)
    assert "bob" in image.refusal("apply", recipe, "--user", "bob")


def test_owners_are_those_of_the_tree(image):
    owned = {"path": "/srv/data", "owner": USER, "group": "video"}
    recipe = image.recipe(
        {"directory": owned}, {"file": {**owned, "path": "/srv/a", "content": ""}}
    )
    image.converge(recipe)
    assert owner_of(image.root / "srv/data") == owner_of(image.root / "srv/a") == (USER_IDS[0], 44)
    image.inside("chown", "root", "/srv/a")
    assert len(changes(image.json("check", recipe, exit=2))) == 1
    assert "bob" in image.refusal("apply", image.recipe({"directory": {**owned, "owner": "bob"}}))


def test_a_users_link_does_not_borrow_roots_rights(image):
    image.inside("ln", "-sf", "/etc/passwd", f"/home/{USER}/.bashrc", user=USER)
    before = (image.root / "etc/passwd").read_text()
    recipe = image.recipe({"block": {"path": "~/.bashrc", "name": "a", "content": "text"}})
    result = image.execute(*image.command("apply", recipe, "--user", USER), exit=None)
    assert (image.root / "etc/passwd").read_text() == before
    assert result.exit in (1, 3)


@pytest.mark.parametrize("privileged", ["file", "owner", "command"])
def test_missing_privileges_stop_apply_before_any_change_but_not_plan(ordinary, privileged):
    closed = ordinary.folder / "closed"
    closed.mkdir(mode=0o555)
    resource = {
        "file": {"file": {"path": closed / "a", "content": ""}},
        "owner": {"file": {"path": "~/a", "content": "", "owner": "root"}},
        "command": whoami("~/who", **{"as": "root"}),
    }[privileged]
    recipe = ordinary.recipe(PERSONAL[0], resource)
    assert [step["needs_root"] for step in ordinary.json("plan", recipe)["steps"]] == [False, True]
    assert "sudo" in ordinary.refusal("apply", recipe, "--yes")
    assert list(ordinary.home.iterdir()) == list(closed.iterdir()) == []


def test_an_ordinary_user_plans_packages_but_cannot_apply_them(guest, apt_repository, apt_server):
    guest.wrapper.insert(1, f"--userspec={USER}:{USER}")
    guest.env |= {"HOME": f"/home/{USER}", "PATH": "/usr/bin:/bin"}
    recipe = guest.recipe(apt_repository.resource(apt_server.url), {"package": {"name": "tool"}})
    steps = changes(guest.json("plan", recipe))
    assert all(step["needs_root"] for step in steps)
    assert [package["to"] for package in steps[-1]["packages"]] == ["2.0-1"]
    assert "sudo" in guest.refusal("apply", recipe)
    assert not (guest.root / "etc/apt/sources.list.d/site.list").exists()


def test_root_is_not_needed_for_what_is_already_so(ordinary):
    settled = ordinary.write("closed/a", "text", 0o444)
    settled.parent.chmod(0o555)
    ordinary.converge(ordinary.recipe({"file": {"path": settled, "content": "text"}}, PERSONAL[0]))
    assert (ordinary.home / "new/file").exists()

"""Root among users' files: planted links lead nowhere, and provision's own files are private."""

import os
import re
import shutil

import pytest

from rigs import archives
from rigs.debian import USER, USER_IDS
from rigs.tree import mode_of, owner_of, sha256, snapshot, touched
from rigs.web import WebServer

pytestmark = pytest.mark.usefixtures("as_root")

STRANGER = 1600
PRIVATE = "for-root-alone"


def plant(link, target, uid=STRANGER):
    link.symlink_to(target)
    os.lchown(link, uid, uid)
    return link


def folder_of(path, uid, mode):
    path.mkdir()
    os.chown(path, uid, uid)
    path.chmod(mode)
    return path


def make_vault(machine, top):
    """A folder that only root can enter."""
    machine.write(top / "vault/data", f"{PRIVATE}\n", 0o600).parent.chmod(0o700)
    return top / "vault"


@pytest.fixture
def vault(machine):
    """Whatever the test does, this must stay untouched and unread."""
    folder = make_vault(machine, machine.folder)
    before = snapshot(folder)
    yield folder
    assert touched(before, snapshot(folder)) == set()
    assert not any(PRIVATE in f.read_text() for f in machine.state.rglob("*") if f.is_file())


@pytest.fixture(params=["a user's folder", "a folder for all"])
def place(request, machine):
    owner, mode = (STRANGER, 0o755) if "user" in request.param else (0, 0o1777)
    return folder_of(machine.folder / "place", owner, mode)


def through(machine, folder, file):
    """A resource for each way to change something through a link to a folder, or to a file."""
    kit = machine.write("kit.tar.gz", archives.tar({"data": "new"}))
    unpack = {"source": kit, "sha256": sha256(kit), "to": folder}
    return [
        {"file": {"path": file, "content": "new"}},
        {"file": {"path": file, "content": f"{PRIVATE}\n", "mode": "0666"}},
        {"file": {"path": file, "content": "new", "owner": "12"}},
        {"file": {"path": f"{folder}/new", "content": "new"}},
        {"file": {"path": f"{folder}/data", "state": "absent"}},
        {"block": {"path": file, "name": "a", "content": "new"}},
        {"directory": {"path": folder, "mode": "0777"}},
        {"directory": {"path": folder, "owner": "12"}},
        {"directory": {"path": f"{folder}/a/b"}},
        {"link": {"path": f"{folder}/data", "to": "x", "force": True}},
        {"archive": unpack},
        {"archive": {**unpack, "owner": "12"}},
        {"archive": {**unpack, "state": "absent"}},
        {"conda_env": {"prefix": f"{folder}/env", "packages": ["alpha"]}},
        {"pip": {"python": f"{folder}/bin/python", "packages": ["tinylib"]}},
        {"command": {"run": ["touch", f"{folder}/made"], "creates": f"{folder}/made"}},
        {"installer": {"source": kit, "creates": f"{folder}/made"}},
    ]


def test_root_does_not_follow_a_strangers_link(machine, vault, place, micromamba):
    machine.env["MAMBA_EXE"] = micromamba
    folder, file = plant(place / "folder", vault), plant(place / "file", "../vault/data")
    for resource in through(machine, folder, file):
        # An earlier step makes the planner follow links by itself.
        for earlier in ([], [{"file": {"path": "~/first", "content": ""}}]):
            recipe = machine.recipe(*earlier, resource)
            said = machine.run("apply", recipe, "--offline", exit=3).output
            assert f"is a link of user {STRANGER}" in said, resource
            assert not (machine.home / "first").exists()


def test_the_target_users_links_lead_no_further_than_their_rights(image):
    image.flags.append("--offline")
    vault = make_vault(image, image.root)
    for name in ("folder", ".config", ".local"):
        plant(image.user_home / name, "/vault", USER_IDS[0])
    for name in ("file", ".zshrc"):
        plant(image.user_home / name, "/vault/data", USER_IDS[0])
    before = snapshot(vault)
    for resource in [
        *through(image, "~/folder", "~/file"),
        *({"environment": {"name": "a", "set": {"A": "b"}, "shells": s}} for s in ("zsh", "fish")),
        {"jupyter_kernel": {"name": "a", "python": "/bin/sh"}},
    ]:
        recipe = image.recipe(resource)
        result = image.execute(*image.command("apply", recipe, "--user", USER), exit=None)
        assert re.search("Permission denied|not permitted|root does not", result.stderr), resource
        assert f"-{PRIVATE}" not in result.output
    assert touched(before, snapshot(vault)) == set()


@pytest.mark.parametrize("shape", ["chain", "dangling", "up and out", "roots own, linked again"])
def test_longer_ways_to_the_same_place(machine, vault, place, shape):
    link = place / "link"
    if shape == "chain":
        (machine.folder / "roots").symlink_to(vault / "data")
        plant(link, plant(place / "second", machine.folder / "roots"))
    elif shape == "dangling":
        plant(link, vault / "missing/new")
    elif shape == "up and out":
        folder_of(place / "own", STRANGER, 0o755)
        plant(link, "own/../../vault/data")
    else:
        (machine.folder / "roots").symlink_to(vault / "data")
        os.link(machine.folder / "roots", link, follow_symlinks=False)
    recipe = machine.recipe({"file": {"path": link, "content": "new"}})
    assert "root does not follow" in machine.refusal("apply", recipe)


def test_a_link_planted_in_the_middle_of_a_run(machine, vault, place):
    script = f"ln -s {vault} {place}/later && chown -h {STRANGER} {place}/later && touch ~/done"
    recipe = machine.recipe(
        {"command": {"run": ["sh", "-c", script], "creates": "~/done"}},
        {"file": {"path": place / "later/data", "content": "new"}},
    )
    assert "root does not follow" in machine.run("apply", recipe, exit=1).stderr


def test_a_users_link_to_their_own_serves_and_any_can_be_replaced(machine, vault, place):
    own = folder_of(machine.folder / "own", STRANGER, 0o755)
    machine.converge(
        machine.recipe(
            {"file": {"path": plant(place / "mine", own) / "new", "content": "new"}},
            {"link": {"path": plant(place / "old", vault), "to": own}},
            {"link": {"path": plant(place / "gone", vault), "state": "absent"}},
        )
    )
    assert (place / "old/new").read_text() == "new"
    assert not (place / "gone").is_symlink()


def test_the_target_user_may_link_to_a_folder_for_all(image):
    plant(image.user_home / "scratch", "/var/tmp", USER_IDS[0])
    image.converge(image.recipe({"file": {"path": "~/scratch/a", "content": "a"}}), "--user", USER)
    assert owner_of(image.root / "var/tmp/a") == USER_IDS


def test_a_hard_link_is_neither_read_nor_changed(machine, vault, place):
    os.link(vault / "data", place / "file")
    for resource in [
        {"file": {"path": place / "file", "content": "new"}},
        {"block": {"path": place / "file", "name": "a", "content": "new"}},
        {"file": {"path": "~/copy", "source": place / "file"}},
    ]:
        assert "hard link" in machine.refusal("apply", machine.recipe(resource))
    assert "hard link" in machine.refusal("validate", place / "file")


def test_a_hard_link_to_a_public_file_lends_and_takes_no_mode(machine, place):
    program = machine.write("program", "old", 0o4755)
    os.link(program, place / "file")
    opened = machine.recipe({"file": {"path": place / "file", "content": "old", "mode": "0777"}})
    assert "hard link" in machine.run("apply", opened, exit=1).stderr
    machine.converge(machine.recipe({"file": {"path": place / "file", "content": "new"}}))
    assert (program.read_text(), mode_of(program)) == ("old", 0o4755)
    assert mode_of(place / "file") == 0o644


def test_what_root_reads_and_saves(machine, vault, place):
    link = plant(place / "link", vault / "data")
    plain = machine.recipe({"file": {"path": "~/a", "content": ""}}, file="plain.yaml")
    kit = {"sha256": sha256(vault / "data"), "url": link.as_uri()}
    for args in [
        ["plan", machine.recipe({"file": {"path": "~/a", "source": link}}, file="source.yaml")],
        ["plan", machine.recipe({"file": {"path": "~/a", **kit}}, file="url.yaml")],
        ["plan", machine.recipe(include=[link], file="include.yaml")],
        ["plan", link],
        ["plan", plain, "--facts", link],
        ["plan", plain, "--set-file", f"a={link}"],
        ["plan", plain, "--out", link],
        ["plan", plain, "--out", plant(place / "folder", vault) / "new"],
        ["apply", plain, "--junit", link],
        ["apply", plain, "--root", place / "folder"],
        ["apply", plain, "--state-dir", place / "folder"],
        ["apply", plain, "--cache-dir", place / "folder"],
        ["doctor", "--log", link],
    ]:
        said = machine.run(*args, exit=3).output
        assert "root does not follow" in said, args
        assert PRIVATE not in said


def test_a_saved_plan_does_not_go_to_whoever_made_its_file_first(machine, place):
    bait = machine.write(place / "plan", "", 0o666)
    os.chown(bait, STRANGER, STRANGER)
    machine.run("plan", machine.recipe({"file": {"path": "~/a", "content": ""}}), "--out", bait)
    assert (owner_of(bait), mode_of(bait)) == ((0, 0), 0o600)


@pytest.mark.parametrize("name", ["state/machine-0", "cache/downloads", "cache/tools"])
def test_root_refuses_state_or_cache_that_another_could_fill(machine, name):
    recipe = machine.recipe({"file": {"path": "~/a", "content": ""}})
    for owner, mode in [(STRANGER, 0o700), (0, 0o777)]:
        folder = folder_of(machine.folder / name, owner, mode)
        assert f"another user can write in {folder}" in machine.refusal("apply", recipe)
        folder.rmdir()


@pytest.mark.parametrize("climbs", [False, True], ids=["absolute", "climbing"])
def test_an_images_links_stay_inside_it(image, apt_repository, apt_server, climbs):
    outside = make_vault(image, image.folder)
    inside = image.root / outside.relative_to("/")
    target = f"{'../' * 20}{outside}" if climbs else outside
    for name in [
        "srv",
        "etc/modprobe.d",
        "etc/profile.d",
        "etc/apt/keyrings",
        "etc/apt/sources.list.d",
        "usr/share/modules",
    ]:
        if (image.root / name).exists():
            shutil.rmtree(image.root / name)
        (image.root / name).symlink_to(target)
    inside.mkdir(parents=True)
    kit = image.write("kit.tar.gz", archives.tar({"unpacked": "new"}))
    setup = image.write("setup.run", "#!/bin/sh\ntouch /srv/installed\n")
    before = snapshot(outside)
    recipe = image.recipe(
        {"file": {"path": "/srv/data", "content": "new"}},
        {"block": {"path": "/srv/blocks", "name": "a", "content": "new"}},
        {"directory": {"path": "/srv/folder"}},
        {"link": {"path": "/srv/link", "to": "data"}},
        {"archive": {"source": kit, "sha256": sha256(kit), "to": "/srv/kit"}},
        {"environment": {"name": "a", "scope": "system", "set": {"A": "b"}}},
        {"kernel_module": {"name": "demo", "options": {"size": "2"}}},
        {"modulefile": {"name": "tool", "set": {"A": "b"}}},
        apt_repository.resource(apt_server.url),
        {"command": {"run": ["touch", "/srv/made"], "creates": "/srv/made"}},
        {"installer": {"source": setup, "creates": "/srv/installed"}},
    )
    assert PRIVATE not in image.run("apply", recipe).output
    assert touched(before, snapshot(outside)) == set()
    assert {"data", "kit", "made", "installed", "site.gpg"} <= set(os.listdir(inside))


@pytest.mark.parametrize("keys", [{"content": "new"}, {"content": "old", "mode": "0666"}], ids=str)
def test_an_image_that_shares_files_with_the_outside(machine, keys):
    original = machine.write("original", "old")
    tree = machine.write("tree/etc/os-release", "ID=debian\n").parents[1]
    os.link(original, tree / "etc/shared")
    machine.converge(machine.recipe({"file": {"path": "/etc/shared", **keys}}), "--root", tree)
    assert (original.read_text(), mode_of(original)) == ("old", 0o644)


def open_to_others(top):
    """What someone else could read, write or list below `top`, even by guessing names."""
    found = []
    for entry in top.iterdir():
        mode = entry.lstat().st_mode
        if mode & 0o066 and not entry.is_symlink():
            found.append(entry)
        elif mode & 0o011 and entry.is_dir() and entry.name != "apt":  # apt works as _apt.
            found += open_to_others(entry)
    return found


def test_state_cache_and_scratch_are_private_under_any_umask(pip_user, venv):
    machine = pip_user
    kit = machine.write("site/kit.tar.gz", archives.tar({"a": "one"}))
    machine.write("home/old", "replaced")
    # The scratch folder is gone after the run, so the last step's validator takes a copy.
    copy = machine.folder / "copy"
    look = ["sh", "-c", f'cp -a "${{0%/*/*}}" {copy}', "%s"]
    with WebServer(kit.parent) as server:
        recipe = machine.recipe(
            {"archive": {"url": f"{server.url}/kit.tar.gz", "sha256": sha256(kit), "to": "~/kit"}},
            {"pip": {"python": venv.python, "packages": ["tinylib"]}},
            {"file": {"path": "~/old", "content": "new", "validate": look}},
        )
        machine.run("plan", recipe, "--out", "plan", umask=0)
        machine.run("apply", recipe, umask=0)
    assert mode_of(machine.folder / "plan") == 0o600
    for top in (machine.state, machine.cache, copy):
        assert list(top.iterdir())
        assert open_to_others(top) == []
    kept = [path for path in machine.state.rglob("*") if path.is_file()]
    assert {mode_of(path) for path in kept} == {0o600}

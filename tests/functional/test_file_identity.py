"""Hard links, ACLs and extended attributes through a write and its undo, and later changes."""

import os
import shutil
import subprocess

import pytest

from rigs import archives
from rigs.faults import fail_at, kill_at, points_of_change
from rigs.tree import mode_of, sha256, shape

BLOCK = {"block": {"path": "~/rc", "name": "data", "content": "export DATA=1"}}
WHOLE = {"file": {"path": "~/rc", "content": "new\n"}}
REMOVALS = {
    "absent": {"file": {"path": "~/rc", "state": "absent"}},
    "link": {"link": {"path": "~/rc", "to": "elsewhere", "force": True}},
}
OLD = "a line of my own, longer than what replaces it\n"


def linked(machine, name="rc", other="dotfiles/rc", mode=0o644):
    twin = machine.write(f"home/{other}", OLD, mode)
    file = machine.write(f"home/{name}", "")
    file.unlink()
    os.link(twin, file)
    return file, twin


def unpacking(machine, members):
    kit = machine.write("kit.tgz", archives.tar(members))
    return {"archive": {"source": kit, "sha256": sha256(kit), "to": "~"}}


def attributes_of(path):
    return mode_of(path), {name: os.getxattr(path, name) for name in os.listxattr(path)}


def setfacl(*args):
    subprocess.run(["setfacl", *args], check=True)


@pytest.mark.parametrize("resource", [BLOCK, WHOLE], ids=["block", "file"])
@pytest.mark.parametrize("mode", [0o644, 0o444, 0o4755], ids=oct)
def test_a_write_and_its_undo_reach_every_name(ordinary, resource, mode):
    file, twin = linked(ordinary, mode=mode)
    assert "written in place" in ordinary.run("apply", ordinary.recipe(resource)).output
    assert (file.samefile(twin), mode_of(twin)) == (True, mode)
    assert twin.read_text() != OLD
    ordinary.run("undo")
    assert (file.samefile(twin), twin.read_text(), mode_of(twin)) == (True, OLD, mode)


def test_two_resources_may_name_two_links_of_one_file(machine):
    file, twin = linked(machine, ".bashrc", ".zshrc")
    machine.converge(machine.recipe({"environment": {"name": "a", "set": {"A": "b"}}}))
    assert file.samefile(twin)
    assert twin.read_text().count(">>> provision") == 1
    rivals = [{"file": {"path": each, "content": each.name}} for each in (file, twin)]
    assert "earlier resource" in machine.refusal("apply", machine.recipe(*rivals))


@pytest.mark.parametrize("sign", ["conda-meta/history", "pyvenv.cfg"])
@pytest.mark.parametrize("keys", [{"content": "new"}, {"content": OLD, "mode": "0600"}], ids=str)
def test_a_package_cache_is_never_changed_through_an_environment(machine, sign, keys):
    machine.write(f"home/env/{sign}", "")
    file, cached = linked(machine, "env/lib/a.py", "cache/a.py")
    said = machine.run("apply", machine.recipe({"file": {"path": file, **keys}})).output
    assert "package cache" in said
    assert (cached.read_text(), mode_of(cached)) == (OLD, 0o644)


def test_the_guard_against_planted_links_comes_first(as_root, machine):
    file, twin = linked(machine)
    machine.home.chmod(0o777)
    assert "is split from 1 other hard link" in machine.run("apply", machine.recipe(WHOLE)).output
    assert (file.read_text(), twin.read_text()) == ("new\n", OLD)


@pytest.mark.parametrize("how", [*REMOVALS, "archive"])
def test_undo_joins_a_name_that_was_taken_away(ordinary, how):
    file, twin = linked(ordinary)
    resource = REMOVALS.get(how) or unpacking(ordinary, {"rc": "new"})
    ordinary.run("apply", ordinary.recipe(resource))
    assert twin.read_text() == OLD
    ordinary.run("undo")
    assert file.samefile(twin)
    assert not file.is_symlink()


def test_undo_does_not_join_a_name_that_has_changed_since(machine):
    file, twin = linked(machine)
    machine.run("apply", machine.recipe(REMOVALS["absent"]))
    twin.write_text("edited")
    assert "not joined" in machine.run("undo").output
    assert (file.read_text(), twin.read_text()) == (OLD, "edited")


def test_undo_parts_files_that_an_archive_joined(machine):
    files = [machine.write(f"home/{name}", name) for name in "ab"]
    members = {"a": "new", "b": archives.Hardlink("a")}
    machine.run("apply", machine.recipe(unpacking(machine, members)))
    machine.run("undo")
    assert [each.read_text() for each in files] == ["a", "b"]


@pytest.mark.parametrize("fault", ["kill", "EIO"])
def test_a_write_in_place_that_was_cut_short_is_finished(machine, fault):
    file, twin = linked(machine)
    mine = "".join(f"line {n} of my own\n" for n in range(20))
    text = f"# >>> provision: data >>>\n{'long ' * 30}\n# <<< provision: data <<<\n{mine}"
    recipe = machine.recipe(BLOCK)
    twin.write_text(text)
    (point,) = [p for p in points_of_change(machine, "apply", recipe) if p[0] == "ftruncate"]
    whole = twin.read_text()
    shutil.rmtree(machine.state)
    machine.state.mkdir()
    twin.write_text(text)
    if fault == "kill":
        kill_at(machine, point, "apply", recipe)
    else:
        fail_at(machine, point, fault, "apply", recipe)
    assert twin.read_text() not in (text, whole)
    machine.run("apply", recipe)
    assert (file.samefile(twin), twin.read_text()) == (True, whole)


@pytest.mark.parametrize("how", [*REMOVALS, "file", "block", "archive"])
def test_acl_and_attributes_come_back(ordinary, how):
    file = ordinary.write("home/rc", OLD, 0o600)
    setfacl("-m", "u:12345:rw", file)
    os.setxattr(file, "user.origin", bytes(range(256)))
    before = attributes_of(file)
    resources = {**REMOVALS, "file": WHOLE, "block": BLOCK}
    ordinary.run("apply", ordinary.recipe(resources.get(how) or unpacking(ordinary, {"rc": "x"})))
    ordinary.run("undo")
    assert attributes_of(file) == before


def test_what_comes_back_inherits_no_acl_that_it_lacked(machine):
    file = machine.write("home/rc", OLD, 0o640)
    folder = machine.home / "empty"
    folder.mkdir()
    setfacl("-d", "-m", "g:23456:rx", folder)
    setfacl("-d", "-m", "u:12345:rw", machine.home)
    before = attributes_of(file), attributes_of(folder)
    gone = {"directory": {"path": folder, "state": "absent"}}
    machine.run("apply", machine.recipe(REMOVALS["absent"], gone))
    machine.run("undo")
    assert (attributes_of(file), attributes_of(folder)) == before


LATER = {
    "chmod": lambda file: file.chmod(0o604),
    "setfacl": lambda file: setfacl("-m", "u:12345:r", file),
}


@pytest.mark.parametrize("change", LATER)
@pytest.mark.parametrize("case", ["made", "replaced", "unpacked", "block"])
@pytest.mark.parametrize("command", [["undo"], ["remove", "test"]], ids=str)
def test_a_later_change_of_permissions_is_the_users(machine, change, case, command):
    if case == "replaced":
        machine.write("home/rc", OLD)
    before = shape(machine.home)
    resources = {"unpacked": unpacking(machine, {"rc": "new"}), "block": BLOCK}
    machine.run("apply", machine.recipe(resources.get(case, WHOLE)))
    LATER[change](machine.home / "rc")
    assert "destructive" in machine.refusal(*command)
    machine.run(*command, "--allow-destructive")
    assert shape(machine.home) == before


def test_a_superseded_archives_files_go_unless_the_user_has_changed_them(machine):
    old = dict.fromkeys(("lib.so.8", "edited", "chmodded"), "old")
    machine.run("apply", machine.recipe(unpacking(machine, old)))
    (machine.home / "edited").write_text("mine")
    (machine.home / "chmodded").chmod(0o600)
    recipe = machine.recipe(unpacking(machine, {"lib.so.9": "new"}))
    machine.run("apply", recipe)
    assert sorted(os.listdir(machine.home)) == ["chmodded", "edited", "lib.so.9"]


def test_undo_of_a_mode_does_not_override_a_later_one(machine):
    file = machine.write("home/rc", "new\n")
    machine.run("apply", machine.recipe({"file": {**WHOLE["file"], "mode": "0640"}}))
    file.chmod(0o600)
    assert "destructive" in machine.refusal("undo")
    assert mode_of(file) == 0o600


def test_a_folder_whose_mode_was_changed_stays(machine):
    machine.run("apply", machine.recipe({"directory": {"path": "~/data"}}))
    (machine.home / "data").chmod(0o2770)
    machine.run("undo")
    assert mode_of(machine.home / "data") == 0o2770


def test_what_a_folder_hands_down_is_no_later_change(as_root, machine):
    os.chown(machine.home, -1, 23456)
    machine.home.chmod(0o2755)
    setfacl("-d", "-m", "u:12345:rw", machine.home)
    machine.run("apply", machine.recipe(WHOLE, unpacking(machine, {"lib/a": "new"})))
    machine.run("undo")
    assert list(machine.home.iterdir()) == []


@pytest.mark.parametrize("deleted", ["tree", "tree/etc"])
def test_a_new_tree_at_the_same_path_has_its_own_records(machine, deleted):
    recipe = machine.recipe({"file": {"path": "/etc/site.conf", "content": "managed"}})
    machine.flags += ["--root", machine.folder / "tree"]

    def rebuild(text):
        shutil.rmtree(machine.folder / deleted, ignore_errors=True)
        machine.write("tree/etc/os-release", "ID=debian\n")
        return machine.write("tree/etc/site.conf", text)

    for text in ("first", "second", "third"):
        file = rebuild(text)
        machine.run("apply", recipe)
    machine.run("remove", "test")
    assert file.read_text() == "third"
    rebuild("managed")
    machine.execute(*machine.command("undo", "1"), exit=3)
    assert file.read_text() == "managed"

"""A run is killed, or finds its disk full or read-only, at each point where it changes the disk."""

import os
import re
import shutil

import pytest

from rigs import archives, debian
from rigs.faults import fail_at, kill_at, points_of_change
from rigs.machine import Machine
from rigs.site import call
from rigs.tree import sha256, shape

pytestmark = pytest.mark.tier("kills")

OTHER = 43299


class Context:
    """A home, and a recipe with every file-like kind that changes it."""

    def __init__(self, machine):
        self.machine = machine
        home = machine.home
        machine.write("home/replaced", "old\n" * 3000, 0o640)
        machine.write("home/doomed", "doomed\n")
        machine.write("home/.bashrc", "mine")
        machine.write("home/chmodded", "same\n")
        machine.write("home/was-a-file", "file\n")
        machine.write("home/kit/bin/tool", "older\n")
        (home / "relinked").symlink_to("nowhere")
        members = {
            "bin/tool": archives.File("tool\n" * 40_000, 0o755),
            "lib/a.so.1": "library\n",
            "lib/twin": archives.Hardlink("lib/a.so.1"),
            "lib/a.so": archives.Symlink("a.so.1"),
        }
        kit = machine.write("kit.tgz", archives.tar(members))
        self.recipe = machine.recipe(
            {"directory": {"path": "~/given/away", "mode": "0770", "owner": OTHER}},
            {"file": {"path": "~/new/file", "content": "new\n", "mode": "0600"}},
            {"file": {"path": "~/replaced", "content": "replaced\n"}},
            {"file": {"path": "~/doomed", "state": "absent"}},
            {"file": {"path": "~/chmodded", "content": "same\n", "mode": "0600", "owner": OTHER}},
            {"link": {"path": "~/relinked", "to": "replaced"}},
            {"link": {"path": "~/was-a-file", "to": "replaced", "force": True}},
            {"block": {"path": "~/.bashrc", "name": "data", "content": "export DATA=1"}},
            {"environment": {"name": "site", "scope": "shell", "set": {"A": "b"}}},
            {"archive": {"source": kit.name, "sha256": sha256(kit), "to": "~/kit"}},
        )
        self.before = shape(home)
        self.save("start")
        self.points = points_of_change(machine, "apply", self.recipe)
        self.after = shape(home)
        self.save("end")

    def save(self, name):
        to = self.machine.folder / name
        shutil.rmtree(to, ignore_errors=True)
        to.mkdir()
        call("cp", "-a", self.machine.home, self.machine.state, self.machine.cache, to)

    def load(self, name):
        for each in (self.machine.home, self.machine.state, self.machine.cache):
            shutil.rmtree(each)
        call("cp", "-a", *(self.machine.folder / name).iterdir(), self.machine.folder)

    def assert_nothing_half_written(self):
        for path, entry in shape(self.machine.home).items():
            if entry.type != "d" and not re.search(r"(^|/)\.provision-[0-9a-f]{8}$", path):
                whole = [tree[path].content for tree in (self.before, self.after) if path in tree]
                assert entry.content in whole, path

    def undo(self):
        result = self.machine.run("undo", exit=None)
        assert result.exit == 0 or "there is no run to undo" in result.stderr, result.output
        assert shape(self.machine.home) == self.before

    def assert_goes_both_ways(self):
        self.assert_nothing_half_written()
        self.save("stopped")
        self.machine.run("apply", self.recipe)
        assert shape(self.machine.home) == self.after
        self.undo()
        self.load("stopped")
        self.undo()


@pytest.fixture
def context(machine, as_root):
    return Context(machine)


def each_point(points, record_property, share=1):
    chosen = points[::share]
    assert len(points) > 100
    record_property("points", len(chosen))
    for point in chosen:
        print(point)
        yield point


def test_apply_killed_at_every_point(context, record_property):
    for point in each_point(context.points, record_property):
        context.load("start")
        kill_at(context.machine, point, "apply", context.recipe)
        context.assert_goes_both_ways()


SHARES = [pytest.param(7, id="some"), pytest.param(1, id="every", marks=pytest.mark.real)]


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize("error", ["ENOSPC", "EROFS"])
def test_apply_fails_at_a_point(context, record_property, error, share):
    for point in each_point(context.points, record_property, share):
        context.load("start")
        result = fail_at(context.machine, point, error, "apply", context.recipe)
        assert result.exit in (0, 1, 3), result.output
        assert "internal error" not in result.output
        if result.exit != 1:
            assert shape(context.machine.home) == (
                context.after if result.exit == 0 else context.before
            )
        context.assert_goes_both_ways()


@pytest.mark.parametrize("share", SHARES)
@pytest.mark.parametrize("command", [["undo"], ["remove", "test"]], ids=lambda words: words[0])
def test_taking_back_is_killed_at_a_point(context, record_property, command, share):
    machine = context.machine
    points = points_of_change(machine, *command)
    taken_back = shape(machine.home)
    for point in each_point(points, record_property, share):
        context.load("end")
        kill_at(machine, point, *command)
        result = machine.run(*command, exit=None)
        assert result.exit == 0 or "every run has been undone" in result.stderr, result.output
        assert shape(machine.home) == taken_back


def fill(folder):
    """A command that, once, takes all the room that the plan had counted on."""
    mark = folder.parent / "filled"
    script = f"test -e {mark} || cat /dev/zero > {folder}/filler; touch {mark}"
    return {"command": {"run": ["sh", "-c", script], "creates": mark}}


def lock(folder):
    script = f"mount -o remount,ro {folder} && touch {folder.parent}/locked"
    return {"command": {"run": ["sh", "-c", script], "creates": folder.parent / "locked"}}


@pytest.mark.parametrize("way", ["again", "undo"])
@pytest.mark.parametrize(
    ("place", "fault", "words"),
    [("home", fill, "No space left"), ("state", fill, "No space left"), ("home", lock, "ead-only")],
    ids=["full home", "full state", "read-only home"],
)
def test_a_real_disk_gives_out_half_way(binary, scratch, as_root, place, fault, words, way):
    debian.keep_mounts_private()
    machine = Machine(binary, scratch / "machine")
    with debian.mounted("tmpfs", machine.folder / place, "size=8m,mode=755") as disk:
        old = machine.write("home/large", "old" * 50_000)
        before = shape(machine.home)
        recipe = machine.recipe(
            {"file": {"path": "~/first", "content": "first\n"}},
            fault(disk),
            {"file": {"path": "~/large", "content": "new" * 50_000}},
        )
        assert words in machine.run("apply", recipe, exit=1).stderr
        assert old.read_text() == "old" * 50_000

        call("mount", "-o", "remount,rw", disk)
        (disk / "filler").unlink(missing_ok=True)
        if way == "again":
            machine.converge(recipe)
            assert sorted(os.listdir(machine.home)) == ["first", "large"]
            assert old.read_text() == "new" * 50_000
        machine.run("undo")
        assert shape(machine.home) == before

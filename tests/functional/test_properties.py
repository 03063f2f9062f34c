"""Random recipes on random trees. A seed gives the same case every time."""

import os
import random
from pathlib import Path

import pytest

from rigs import archives
from rigs.documents import changes
from rigs.machine import Machine
from rigs.tree import changed, sha256, shape, snapshot, touched

CASES = int(os.environ.get("PROVISION_PROPERTY_CASES", "60"))
TEXTS = ["", "one\n", "no end", "two\r\nlines\r\n", "\ufeffmarked\n", "é\n" * 50]
MODES = [0o600, 0o644, 0o755, 0o640]
FOLDERS = ["", "a/", "a/b/", "c d/", "via/"]
LEAVES = ["x", "y", "z%41", "é"]


def random_tree(rng, machine):
    home = machine.home
    for folder in rng.sample(FOLDERS[1:-1], rng.randint(0, 3)):
        (home / folder).mkdir(parents=True, exist_ok=True)
    if (home / "a").exists() and rng.random() < 0.5:
        (home / "via").symlink_to("a")
    for _ in range(rng.randint(0, 8)):
        path = home / rng.choice(FOLDERS) / rng.choice(LEAVES)
        if path.parent.is_dir() and not os.path.lexists(path):
            if rng.random() < 0.2:
                path.symlink_to(rng.choice(["elsewhere", *LEAVES]))
            else:
                machine.write(path, rng.choice(TEXTS), rng.choice(MODES))


def random_resource(rng, machine, number):
    path = "~/" + rng.choice(FOLDERS) + rng.choice(LEAVES)
    mode = {"mode": f"{rng.choice(MODES):04o}"} if rng.random() < 0.4 else {}
    state = {"state": "absent"} if rng.random() < 0.15 else {}
    match rng.choice(["file", "file", "block", "block", "link", "directory", "archive"]):
        case "file":
            return {"file": {"path": path, **(state or {"content": rng.choice(TEXTS), **mode})}}
        case "block":
            keys = state or {"content": rng.choice(["one", "two\nlines"])}
            return {"block": {"path": path, "name": rng.choice("pq"), **keys}}
        case "link":
            return {"link": {"path": path, **(state or {"to": rng.choice(LEAVES), "force": True})}}
        case "directory":
            folder = "~/" + rng.choice([*FOLDERS[1:], "new/deep"])
            return {"directory": {"path": folder, "mode": rng.choice(["0700", "0755"])}}
    names = rng.sample([*LEAVES, "b/x", "own/file"], rng.randint(1, 3))
    members = {name: archives.File(rng.choice(TEXTS), rng.choice(MODES)) for name in names}
    tar = machine.write(f"{number}.tar", archives.tar(members, ""))
    to = "~/" + rng.choice(["a", "kit", "new/kit"])
    return {"archive": {"source": tar.name, "sha256": sha256(tar), "to": to}}


def planned_recipe(rng, machine, name, *flags):
    """One that has work to do. Those that contradict themselves or the tree must be refused."""
    before = snapshot(machine.home)
    for attempt in range(100):
        count = rng.randint(1, 5)
        resources = [random_resource(rng, machine, f"{name}{attempt}-{i}") for i in range(count)]
        recipe = machine.recipe(*resources, file=f"{name}.yaml")
        result = machine.run("plan", recipe, *flags, exit=None)
        assert result.exit in (0, 3) and "internal error" not in result.stderr
        assert touched(before, snapshot(machine.home)) == set()
        if result.exit == 0 and "No changes" not in result.stdout:
            return recipe
    pytest.fail("no recipe could be planned")


def take_as_shown(machine, *command):
    before = snapshot(machine.home)
    plan = machine.json(*command, "--dry-run")
    run = machine.json(*command)
    assert [step["operations"] for step in run["steps"]] == [
        step["operations"] for step in plan["steps"]
    ]
    assert [step["status"] == "done" for step in run["steps"]] == [
        step["action"] != "none" for step in plan["steps"]
    ]
    shown = {
        (Path(each["path"]).parent.resolve() / Path(each["path"]).name): each["type"]
        for step in changes(plan)
        for each in step["operations"]
    }
    unpacked = [path.resolve() for path, kind in shown.items() if kind == "unpack"]
    for name in changed(before, snapshot(machine.home)):
        path = machine.home / name
        assert path in shown or any(path.is_relative_to(folder) for folder in unpacked), name


@pytest.mark.parametrize("seed", range(CASES))
def test_a_run_is_as_shown_settles_and_can_be_undone(binary, scratch, seed):
    rng, machine = random.Random(seed), Machine(binary, scratch)
    random_tree(rng, machine)
    trees = [shape(machine.home)]
    for name, flags in (("first", []), ("second", ["--prune"] if seed % 2 else [])):
        recipe = planned_recipe(rng, machine, name, *flags)
        print(recipe.read_text())
        take_as_shown(machine, "apply", recipe, *flags)
        trees.append(shape(machine.home))
        leftovers = machine.settled(recipe, *flags)["leftovers"]
        assert leftovers == [] or name == "second"

    take_as_shown(machine, "remove", "test")
    assert shape(machine.home).keys() <= trees[0].keys()
    for tree in reversed(trees):
        take_as_shown(machine, "undo")
        assert shape(machine.home) == tree

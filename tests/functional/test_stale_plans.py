"""What changes after a plan was shown or saved is not deleted or replaced unseen."""

import os

import pytest

from rigs import archives
from rigs.tree import sha256
from rigs.watch import started

DELETION = {"directory": {"path": "~/old", "state": "absent"}}


def answer_after(machine, recipe, change, exit):
    with started(machine, "apply", recipe, "--allow-destructive", terminal=True) as run:
        run.wait_for(r"\[y/N\]")
        change()
        run.type("y\n")
        return run.finish(exit)


@pytest.mark.parametrize("name", ["new", "deep/new", "deep/data"])
def test_a_folder_that_changes_while_the_question_waits(machine, name):
    machine.write("home/old/deep/data", "0000")
    file = machine.home / "old" / name
    said = answer_after(machine, machine.recipe(DELETION), lambda: file.write_text("mine"), 3)
    assert "changed since the plan" in said
    assert file.read_text() == "mine"


def test_new_byte_code_is_no_change(machine):
    machine.write("home/old/a.py", "")
    recipe = machine.recipe(DELETION)
    answer_after(machine, recipe, lambda: machine.write("home/old/__pycache__/a.pyc", ""), 0)
    assert not (machine.home / "old").exists()


@pytest.mark.parametrize("is_there", [False, True], ids=["empty", "partly unpacked"])
def test_a_file_that_comes_in_an_archives_way_while_the_question_waits(machine, is_there):
    kit = machine.write("kit.tgz", archives.tar({"a": "one", "b": "two"}))
    if is_there:
        machine.write("home/kit/a", "one")
    recipe = machine.recipe({"archive": {"source": kit, "sha256": sha256(kit), "to": "~/kit"}})
    said = answer_after(machine, recipe, lambda: machine.write("home/kit/a", "own"), 3)
    assert "changed since the plan" in said
    assert [each.read_text() for each in (machine.home / "kit").iterdir()] == ["own"]


def test_a_large_file_that_changed_since_a_saved_plan(machine):
    file = machine.write("home/old/weights", bytes(2 << 20))
    saved = machine.folder / "saved.plan"
    machine.run("plan", machine.recipe(DELETION), "--out", saved)
    times = file.stat()
    file.write_bytes(b"1" * (2 << 20))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "stale" in machine.refusal("apply", saved, "--allow-destructive")
    assert file.exists()

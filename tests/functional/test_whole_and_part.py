"""A path that a recipe manages by a block at one time, and as a whole at another."""

import pytest

from rigs.machine import file
from rigs.tree import mode_of, shape

LINK = {"link": {"path": "~/rc", "to": "/dev/null", "force": True}}


def block(content="ours"):
    return {"block": {"path": "~/rc", "name": "paths", "content": content}}


@pytest.mark.parametrize(
    ("edits", "flags"),
    [
        ([block(), file("rc")], []),
        ([block(), file("rc")], ["--prune"]),
        ([block(), LINK], []),
        ([block(), file("rc"), block("newer")], []),
        ([file("rc"), block()], []),
    ],
    ids=["file", "pruned", "link", "and back", "reverse"],
)
def test_remove_gives_the_original_back(machine, edits, flags):
    rc = machine.write(machine.home / "rc", "a private line\n", 0o600)
    for resource in edits:
        machine.converge(machine.recipe(resource), *flags)
    before = shape(machine.home)
    assert "a private line" not in machine.run("remove", "test").output
    assert (rc.read_text(), mode_of(rc)) == ("a private line\n", 0o600)
    machine.run("undo")
    assert shape(machine.home) == before


def test_the_block_of_a_replaced_recipe_goes_with_its_successor(machine):
    rc = machine.write(machine.home / "rc", "mine\n")
    machine.converge(machine.recipe(block(), name="old"))
    machine.run("apply", machine.recipe(file("rc")), "--replace", "old")
    machine.run("remove", "test")
    assert rc.read_text() == "mine\n"


def test_undo_of_the_edit_brings_the_block_back(machine):
    rc = machine.write(machine.home / "rc", "mine\n")
    machine.converge(machine.recipe(block()))
    with_block = rc.read_text()
    machine.converge(machine.recipe(file("rc")))
    machine.run("undo")
    assert rc.read_text() == with_block
    machine.run("remove", "test")
    assert rc.read_text() == "mine\n"


@pytest.mark.parametrize("added", ["", "mine\n"])
def test_a_file_that_was_made_for_a_block_keeps_the_users_lines(machine, added):
    rc = machine.home / "rc"
    machine.converge(machine.recipe(block()))
    rc.write_text(added + rc.read_text())
    machine.converge(machine.recipe(block("newer")))
    machine.converge(machine.recipe(file("rc")))
    machine.run("remove", "test")
    assert [each.read_text() for each in machine.home.iterdir()] == ([added] if added else [])


def test_a_block_does_not_make_the_users_edit_the_recipes(machine):
    rc = machine.home / "rc"
    machine.converge(machine.recipe(file("rc")))
    rc.write_text("new\nmine\n")
    machine.converge(machine.recipe(block()))
    assert "destructive" in machine.refusal("remove", "test")
    assert "mine" in rc.read_text()

"""Two recipes that want different things in one place."""

import pytest

from rigs.machine import file

KINDS = {
    "file": lambda text: file("both", text),
    "link": lambda text: {"link": {"path": "~/both", "to": text}},
    "block": lambda text: {"block": {"path": "~/both", "name": "shared", "content": text}},
}


def warnings_of(machine, *resources, flags=()):
    return machine.json("plan", machine.recipe(*resources, name="b"), *flags)["warnings"]


@pytest.mark.parametrize("kind", KINDS)
def test_changing_what_another_recipe_wrote_warns(machine, kind):
    machine.converge(machine.recipe(KINDS[kind]("one"), name="a"))
    (warning,) = warnings_of(machine, KINDS[kind]("two"))
    assert "the recipe a also owns" in warning
    assert str(machine.home / "both") in warning
    assert warnings_of(machine, KINDS[kind]("two"), flags=["--replace", "a"]) == []


@pytest.mark.parametrize("kind", KINDS)
def test_putting_back_what_both_recipes_want_does_not_warn(machine, kind):
    machine.converge(machine.recipe(KINDS[kind]("one"), name="a"))
    (machine.home / "both").unlink()
    assert warnings_of(machine, KINDS[kind]("one")) == []


def test_another_block_of_the_same_file_does_not_warn(machine):
    machine.converge(machine.recipe(KINDS["block"]("one"), name="a"))
    other = {"block": {"path": "~/both", "name": "mine", "content": "two"}}
    assert warnings_of(machine, other) == []

"""A command for root stands in an ordinary user's way only when it has to run."""

import pytest

from rigs.machine import file


def recipe(machine, text, **guard):
    command = {"run": ["touch", "~/ran"], "as": "root", **guard}
    return machine.recipe(file("conf", text), {"command": command})


@pytest.mark.parametrize("guard", [{"creates": "/bin/sh"}, {"unless": ["true"]}], ids=str)
def test_a_command_that_is_met_needs_no_root(ordinary, guard):
    ordinary.converge(recipe(ordinary, "one", **guard))
    assert [each.name for each in ordinary.home.iterdir()] == ["conf"]


def test_a_command_that_has_to_run_is_never_run_as_the_user(ordinary):
    guard = {"unless": ["grep", "-q", "one", "~/conf"]}
    assert "needs root" in ordinary.refusal("apply", recipe(ordinary, "one", **guard))
    ordinary.write(ordinary.home / "conf", "one")
    assert "needs root" in ordinary.run("apply", recipe(ordinary, "two", **guard), exit=1).output
    assert not (ordinary.home / "ran").exists()
